"""A program that loads the workbook on its standard input, within a limit on memory and one on CPU time.

    python trial_load.py LIBRARY_FOLDER BYTES SECONDS

It imports nothing of Chowline, so that it starts in milliseconds.
"""

import io
import sys
from contextlib import suppress


def main(folder: str, memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in [(resource.RLIMIT_DATA, memory), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_CORE, 0)]:
            with suppress(OverflowError, ValueError):  # a lower limit is in force already
                resource.setrlimit(kind, (most, most))
    sys.path.append(folder)
    from python_calamine import CalamineError, CalamineWorkbook

    # The caller meets the library's own errors again, and words them.
    with suppress(CalamineError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for name in book.sheet_names:
            with suppress(CalamineError):
                book.get_sheet_by_name(name, load_merged_cells=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
