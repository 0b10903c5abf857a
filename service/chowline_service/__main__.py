"""`python -m chowline_service` is the `chowline` command."""

import sys

from chowline_service.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
