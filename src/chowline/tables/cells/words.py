"""Free text as words."""

import re
import unicodedata

# Chinese and Japanese have no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_CHUNK = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def read_words(cell: object) -> list[str]:
    if isinstance(cell, list):
        cell = " ".join(map(str, cell))
    if cell is None or (isinstance(cell, float) and cell != cell):
        return []
    return _WORD.findall(unicodedata.normalize("NFKC", str(cell)).casefold())


def spaced_length(text: str) -> int:
    """How many words a reader would count; an address or a code with dashes is one."""
    return len(_CHUNK.findall(text))
