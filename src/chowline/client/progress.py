"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_FORMAT = "{percentage:3.0f}% |{bar:24}| {elapsed}  {desc}"


@contextmanager
def progress_bar(shown: bool | None = None) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the share done and the step. By default it draws only in a terminal or notebook."""
    if shown is None:
        shown = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(total=1.0, bar_format=_FORMAT, disable=not shown, leave=False, dynamic_ncols=True) as bar:

        def show(share: float, step: str) -> None:
            bar.n = min(share, 1.0)
            bar.set_description_str(step)

        yield show
