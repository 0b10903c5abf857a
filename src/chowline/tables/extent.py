"""How much memory a workbook will take, found before the library takes it.

The library holds the whole rectangle around a sheet's values, and a copy of a shared text for each cell that has it.
"""

import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import python_calamine

from chowline.errors import InputError
from chowline.tables.limits import SHEET_CELL_BYTES, check_unpacked
from chowline_schemas.tables import TableLimits

_TRIAL_LOAD = Path(__file__).with_name("trial_load.py")
_INTERPRETER_BYTES = 2**24
_TRIAL_SECONDS = 2  # of CPU time, and one more for each `_BYTES_A_SECOND` of the file
_BYTES_A_SECOND = 2**18
_SLOWDOWN = 30  # how much longer it may take on the clock of a busy machine

# A sheet's stated dimension will not do: it may be absent or false, and it counts cells that are only formatted.
# Each pattern starts with a plain character, which is searched for several times as fast.
_PLACE = rb"""r(?<=[\s"']r)\s*+=\s*+["']"""
_CONTENT = rb"[^<>]*+(?<!/)>\s*+<(?!/)"
_PLACED_VALUE = re.compile(_PLACE + rb"""([A-Za-z]{1,7}+)(\d{1,10}+)["']""" + _CONTENT)
_UNPLACED_CELL = re.compile(rb"c(?<=[<:]c)(?! r=)(?=[\s/>])(?![^<>]*?" + _PLACE + rb")")
_ROW = re.compile(rb"<(?:\w++:)?row(?=[\s/>])(?:[^<>]*?" + _PLACE + rb"(\d{1,10}))?")
_SHARED_TEXT = re.compile(rb"<(?:\w++:)?si[\s/>]")
_SHARED_VALUE = re.compile(rb"""t\s*+=\s*+["']s["'][^<>]*+>\s*+<(?:\w++:)?v>\s*+(\d{1,10})""")
_PIECE_BYTES = 2**22


def check_binary_workbook(data: bytes, limits: TableLimits) -> None:
    """Measuring xls or xlsb would take a second reader, so the file is first loaded by a process that may fail."""
    folder = Path(python_calamine.__file__).parents[1]
    memory = limits.max_unpacked_bytes + _INTERPRETER_BYTES + 2 * len(data)
    seconds = _TRIAL_SECONDS + len(data) // _BYTES_A_SECOND
    command = [sys.executable, "-I", "-S", str(_TRIAL_LOAD), str(folder), str(memory), str(seconds)]
    environment = os.environ | {"RUST_BACKTRACE": "0"}  # running out of memory within a backtrace deadlocks
    try:
        trial = subprocess.run(command, input=data, capture_output=True, env=environment, timeout=seconds * _SLOWDOWN)
    except subprocess.TimeoutExpired as error:
        raise InputError("The spreadsheet takes too long to read. Save it as xlsx or CSV.") from error
    if b"memory allocation of" in trial.stderr or b"MemoryError" in trial.stderr:
        check_unpacked(limits.max_unpacked_bytes + 1, limits)
    if trial.returncode:
        raise InputError("The spreadsheet is damaged. If it opens in your program, save it again as xlsx or CSV.")


def check_xlsx(archive: zipfile.ZipFile, limits: TableLimits) -> bool:
    """Returns whether any cells are merged. A sheet can have any name in the archive, so every part is measured."""
    shared = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    lengths = [len(text) for name in shared for text in _SHARED_TEXT.split(archive.read(name))[1:]]
    has_merged = False
    for name in set(archive.namelist()).difference(shared):
        sheet = archive.read(name)
        _check_rectangle(sheet, limits)
        _check_shared_text(sheet, lengths, limits)
        has_merged = has_merged or b"mergeCell" in sheet
    return has_merged


def _check_rectangle(sheet: bytes, limits: TableLimits) -> None:
    has_unplaced = _UNPLACED_CELL.search(sheet) is not None
    if not (has_unplaced or _has_far_cell(sheet, limits)):
        return
    rows: list[int] = []  # the first and the last that have a value
    columns: set[int] = set()
    for start, end in _pieces(sheet):
        if values := _PLACED_VALUE.findall(sheet, start, end):
            rows += map(int, {number for _, number in values})
            rows = [min(rows), max(rows)]
            columns.update(map(_column_number, {letters for letters, _ in values}))
            check_unpacked((rows[1] - rows[0] + 1) * (max(columns) - min(columns) + 1) * SHEET_CELL_BYTES, limits)
    if has_unplaced:  # such a cell follows the one before it, as does a row with no number
        _, *parts = _ROW.split(sheet)
        numbers, contents = parts[::2], parts[1::2]
        height = max([*rows, *(int(number or 0) for number in numbers)], default=0) + numbers.count(None)
        width = max(columns, default=0) + max((len(_UNPLACED_CELL.findall(row)) for row in contents), default=0)
        check_unpacked(height * width * SHEET_CELL_BYTES, limits)


def _has_far_cell(sheet: bytes, limits: TableLimits) -> bool:
    """Whether a cell lies past column ZZ, or in a row with too many digits for that width to be surely in the limit."""
    safe_rows = limits.max_unpacked_bytes // (_column_number(b"ZZ") * SHEET_CELL_BYTES)
    far = _PLACE + rb"(?:[A-Za-z]{3}|[A-Za-z]{1,2}+\d{%d})" % len(str(safe_rows))
    return re.search(far, sheet) is not None


def _check_shared_text(sheet: bytes, lengths: list[int], limits: TableLimits) -> None:
    """`lengths` are those of the shared texts."""
    size = 0
    for start, end in _pieces(sheet):
        size += sum(lengths[at] for at in map(int, _SHARED_VALUE.findall(sheet, start, end)) if at < len(lengths))
        check_unpacked(size, limits)


def _pieces(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of some whole rows at a time, which bounds the matches that are held at once."""
    start = 0
    while start < len(sheet):
        next_row = _ROW.search(sheet, start + _PIECE_BYTES)
        end = next_row.start() if next_row else len(sheet)
        yield start, end
        start = end


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))
