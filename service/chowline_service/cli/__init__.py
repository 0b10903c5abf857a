"""The `chowline` command."""
