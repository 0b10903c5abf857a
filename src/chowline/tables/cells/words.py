"""Free text as words."""

import re
import unicodedata

import regex

# These scripts have no spaces between words, so each character counts as one, with its marks.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_WORD = regex.compile(rf"[\w--[{_UNSPACED}]]+|[{_UNSPACED}]\p{{M}}*", regex.V1)
_CHUNK = regex.compile(rf"[^\s\u0f0b\u1361{_UNSPACED}]+|[{_UNSPACED}]\p{{M}}*")  # Tibetan and Ethiopic space with dots
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FIRST_FORMAT_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


def split_words(cell: object) -> list[str]:
    """A cell's words in any script, without differences of case and Unicode form."""
    return _WORD.findall(_folded(as_text(cell)))


def read_words(cell: object) -> list[str]:
    """The words that models of format 1 count. It cuts words at combining marks, so nothing new should use it."""
    return _FIRST_FORMAT_WORD.findall(_folded(_written(cell)))


def as_text(cell: object) -> str:
    """A whole number reads the same whether or not gaps made its column one of floats."""
    return _written(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _written(cell: object) -> str:
    if isinstance(cell, list):
        return " ".join(map(str, cell))
    return "" if cell is None or (isinstance(cell, float) and cell != cell) else str(cell)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def name_words(name: str) -> list[str]:
    """The words of a column's name, such as `orderDate` or `order_date`."""
    return [word.lower() for word in _NAME_WORD.findall(name)]


def spaced_length(text: str) -> int:
    """How many words a reader would count; an address or a code with dashes is one."""
    return len(_CHUNK.findall(text))
