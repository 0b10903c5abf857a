"""Which words are one slip of the keyboard apart."""

import re
from collections import defaultdict
from collections.abc import Iterable

FEWEST_LETTERS = 4  # different ones in a word; with fewer, a slip makes another word or code: `type a`, `cat`, `viii`
LONGEST_LEVEL = 60

_WORD = re.compile(rf"[^\W\d_]{{{FEWEST_LETTERS}}}")
_SEPARATOR = re.compile(r"[\s_-]")


class Speller:
    """Finds the level of which a text is a misspelling, through the texts that are left by deleting one letter."""

    def __init__(self, levels: Iterable[str]) -> None:
        self._levels: dict[str, set[str]] = defaultdict(set)
        for level in levels:
            for shorter in _deletions(level):
                self._levels[shorter].add(level)

    def correct(self, text: str) -> str | None:
        """None unless exactly one level fits."""
        near = {
            level for shorter in _deletions(text) for level in self._levels.get(shorter, ()) if _is_slip(text, level)
        }
        return near.pop() if len(near) == 1 else None


def _deletions(text: str) -> list[str]:
    return [text[:at] + text[at + 1 :] for at in range(len(text) + 1)] if len(text) <= LONGEST_LEVEL else []


def _is_slip(text: str, level: str) -> bool:
    """One letter dropped, added, changed or exchanged with the next, inside a word; or a separator between words."""
    start = next((at for at, (one, other) in enumerate(zip(text, level, strict=False)) if one != other), None)
    start = min(len(text), len(level)) if start is None else start
    typed, meant = text[start:], level[start:]
    while typed and meant and typed[-1] == meant[-1]:
        typed, meant = typed[:-1], meant[:-1]
    if typed.casefold() == meant.casefold() or not (
        max(len(typed), len(meant)) == 1 or (len(typed) == 2 and typed == meant[::-1])
    ):
        return False
    before, after = level[:start], level[start + len(meant) :]
    if not _SEPARATOR.sub("", typed + meant):
        return before[-1:].isalpha() and after[:1].isalpha()
    head, tail = re.split(r"[\W_]", before)[-1], re.split(r"[\W_]", after)[0]
    word = head + meant + tail
    # Another first letter, or another last one, usually makes another word: `atypical`, `Zambia`, `Iraq`, `classB`.
    at_an_end = len(typed) != 2 and (not head or (not tail and bool(typed) and typed != head[-1]))
    return (word + typed).isalpha() and len(set(word)) >= FEWEST_LETTERS and not at_an_end


def has_words(levels: Iterable[str]) -> bool:
    return any(map(_WORD.search, levels))
