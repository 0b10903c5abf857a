"""Which levels are one slip of the keyboard apart, or short for one another."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

FEWEST_LETTERS = 4  # different ones in a word; with fewer, a slip makes another word or code: `type a`, `cat`, `viii`
LONGEST_LEVEL = 60

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_/.'’-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])")
# With one of these, a level is another thing than without.
_QUALIFIER = re.compile(
    "no[nt]?|never|un|other|without|ex|sub|super|semi|very|much|more|less|most|least|strongly|somewhat|slightly|fairly|"
    "extremely|above|below|over|under|off|high|low|upper|lower|and|or"
)


class Speller:
    """Finds the level of which a text is a misspelling, through the texts that are left by deleting one letter."""

    def __init__(self, levels: Iterable[str]) -> None:
        self._levels: dict[str, set[str]] = defaultdict(set)
        for level in levels:
            for shorter in _deletions(level):
                self._levels[shorter].add(level)

    def near(self, text: str) -> set[str]:
        alike = {level for shorter in _deletions(text) for level in self._levels.get(shorter, ())} - {text}
        return {level for level in alike if _is_slip(text, level)}

    def correct(self, text: str) -> str | None:
        return near.pop() if len(near := self.near(text)) == 1 else None


def _deletions(text: str) -> list[str]:
    return [text[:at] + text[at + 1 :] for at in range(len(text) + 1)] if len(text) <= LONGEST_LEVEL else []


def _is_slip(text: str, level: str) -> bool:
    """One letter dropped, added, changed or exchanged with the next, inside a word."""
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
    head, tail = re.split(r"[\W_]", before)[-1], re.split(r"[\W_]", after)[0]
    word = head + meant + tail
    # Another first letter, or another last one, usually makes another word: `atypical`, `Zambia`, `Iraq`, `classB`.
    at_an_end = len(typed) != 2 and (not head or (not tail and bool(typed) and typed != head[-1]))
    return (word + typed).isalpha() and len(set(word)) >= FEWEST_LETTERS and not at_an_end


def squeezed(level: str) -> str:
    """Without case, accents, and what stands between words. A sign at an end, or between digits, has a meaning."""
    return _BETWEEN_WORDS.sub("", _ACCENT.sub("", unicodedata.normalize("NFD", level.casefold())))


def garbled(text: str, levels: Sequence[str]) -> str | None:
    """The one level that is as long as the text, has the same numbers, and most letters of each word."""
    near = [
        level
        for level in levels
        if len(level) == len(text)
        and all(_is_legible(text[word.start() : word.end()], word[0]) for word in re.finditer(r"\d|[^\W\d]+", level))
    ]
    return near[0] if len(near) == 1 and text[:1].isalpha() and text[-1:].isalpha() else None


def _is_legible(typed: str, word: str) -> bool:
    return 2 * sum(map(str.__ne__, typed, word)) < len(word) + (len(word) > 3)


def band_of(level: str) -> str | None:
    """The range, such as `10-19`, that a spreadsheet would have written as this date, such as `Oct-19`."""
    number, month = sorted(parts) if len(parts := level.lower().split("-")) == 2 else ("", "")
    if month in _MONTHS and number.isdecimal() and len(number) <= 2:
        return "-".join(map(str, sorted((int(number), 1 + _MONTHS.index(month)))))
    return None


def short_forms(levels: Mapping[str, str]) -> Iterator[tuple[str, str, float]]:
    """Each level that is short for just one other, with that one, and how readily such a pair is two things.

    `levels` has each one's usual spelling.
    """
    longer: dict[str, dict[str, float]] = defaultdict(dict)
    for level, spelling in levels.items():
        words = re.split(r"[\s_-]+", level)
        if len(humps := re.findall("[A-Z][a-z]+", spelling)) > 1 and "".join(humps) == spelling:
            longer["".join(word[0] for word in humps).lower()][level] = 2 * 26.0 ** (1 - len(humps))
        if not all(map(str.isalpha, words)) or any(map(_QUALIFIER.fullmatch, words)):
            continue
        if len(words) == 1:
            for end in range(3, len(level) - 1):
                longer[level[:end]][level] = 2.0
        else:
            longer["".join(word[0] for word in words)][level] = 2 * 26.0 ** (1 - len(words))
        if len(words) == 2:
            for word in words:
                longer[word][level] = 2.0
    for level in levels:
        if len(own := longer.get(level, {})) == 1:
            yield level, *next(iter(own.items()))
