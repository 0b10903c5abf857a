"""Cells that hold several answers, such as `Go;Java;SQL`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from chowline.tables.cells.levels import level_key
from chowline.tables.cells.missing import MISSING_WORDS
from chowline.tables.cells.quantities import parse_quantity

ANSWER_SEPARATORS = (";", "|", "\n", ",")
MOST_JUDGED_CELLS = 2000  # different ones that are looked at
FEWEST_COMBINATIONS = 7  # fewer are as well learned whole
SEVERAL_SHARE = 0.05  # of the different cells
RECURRING_SHARE = 0.7  # of the answers given
MOVING_SHARE = 0.2  # of the answers given, for those that stand at several places in their cells
MOST_WORDS = 6  # in an average answer


def split_answers(cell: object, separator: str) -> list[str]:
    """A cell's answers, each as its `level_key`. A list, or its JSON or Python text, holds its items."""
    if not isinstance(cell, list):
        text = cell.strip() if isinstance(cell, str) else level_key(cell)
        is_list = text[:1] + text[-1:] == "[]"
        cell = [each.strip(" '\"") for each in text[1:-1].split(",")] if is_list else text.split(separator)
    return [key for key in map(level_key, cell) if key not in MISSING_WORDS]


def answer_separator(cells: Iterable[object]) -> str:
    """The mark between answers in a column's different `cells`; empty if they are not lists of answers.

    Answers recur, and change places from cell to cell, which the parts of `Paris, France` do not.
    """
    texts = [cell for cell in cells if isinstance(cell, str)]
    if len(texts) < FEWEST_COMBINATIONS:
        return ""
    texts = texts[:MOST_JUDGED_CELLS]
    for separator in ANSWER_SEPARATORS:
        several = (text for text in texts if separator in text and not _is_one_quantity(text))
        if sum(1 for _ in several) >= SEVERAL_SHARE * len(texts) and _are_answers(texts, separator):
            return separator
    return ""


def _is_one_quantity(text: str) -> bool:
    return text[:1] != "[" and ", " not in text and parse_quantity(text) is not None and not set(text) & set(";|")


def _are_answers(texts: list[str], separator: str) -> bool:
    times: Counter[str] = Counter()
    places = defaultdict(set)
    for text in texts:
        answers = split_answers(text, separator)
        times.update(set(answers))
        for place, answer in enumerate(answers if len(answers) > 1 else ()):
            places[answer].add(place)
    given = times.total()
    return (
        sum(each for each in times.values() if each > 1) > RECURRING_SHARE * given
        and sum(times[answer] for answer, own in places.items() if len(own) > 1) > MOVING_SHARE * given
        and sum(len(answer.split()) * each for answer, each in times.items()) <= MOST_WORDS * given
    )
