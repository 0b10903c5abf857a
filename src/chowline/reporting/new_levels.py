"""Levels in new rows that training never saw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from chowline.core.matrix import Ints
from chowline.core.phrases import count, quote
from chowline.detection.evidence import Evidence
from chowline.encoding.binding import bind
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import Rows
from chowline.prediction.profile import Profile
from chowline.reporting.unfamiliar import NOTED_SUSPICION
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import level_keys

LEVELS_SPELT_OUT, ROWS_SPELT_OUT = 5, 10
MOST_RARE_SHARE = 0.005  # of the training rows, with a level that no other row had
FEWEST_AMONG_MANY = 5  # rows of a new level, in a column that had more of those


def new_levels(rows: Rows, encoder: Encoder, unseen: Mapping[str, Ints], profile: Profile | None) -> Iterator[Evidence]:
    """`unseen` holds the rows that have one, by column."""
    places = bind(encoder.columns, (), rows.names, rows.width).by_name
    for feature in encoder.features:
        if isinstance(feature, Category) and feature.name in unseen:
            fewest = FEWEST_AMONG_MANY if _has_many_rare_levels(feature, encoder, profile) else 1
            levels = _by_level(rows.cells(places[feature.name]), unseen[feature.name])
            yield from _stated(feature, [(level, own) for level, own in levels if len(own) >= fewest])


def _has_many_rare_levels(feature: Category, encoder: Encoder, profile: Profile | None) -> bool:
    """Then new ones are the rule."""
    if not feature.is_sparse or profile is None:
        return feature.is_sparse
    return bool(profile.levels(encoder, feature)[-1] > MOST_RARE_SHARE * profile.numbers.rows)


def _by_level(cells: Cells, rows: Ints) -> list[tuple[str, list[int]]]:
    """Each level as it is first written, and its rows; the commonest first."""
    places, keys = cells.by_row(np.arange(len(cells.values))), level_keys(cells.values)
    by_key: dict[str, list[int]] = defaultdict(list)
    for row, place in zip(rows.tolist(), places[rows].tolist(), strict=True):
        by_key[keys[place]].append(row)
    return [(quote(cells.values[places[own[0]]]), own) for own in sorted(by_key.values(), key=len, reverse=True)]


def _stated(feature: Category, levels: list[tuple[str, list[int]]]) -> Iterator[Evidence]:
    """A finding for each of the commonest, and one for the rest."""
    name, saw = quote(feature.name), f"training {'rarely or ' * feature.is_sparse}never saw"
    faults = [(f"{name} is {level}, which {saw}", own) for level, own in levels]
    for fault, own in faults[:LEVELS_SPELT_OUT]:
        yield _noted(fault, feature.name, own, f"{fault}, in {count(len(own), 'row')}.", fault)
    if rest := faults[LEVELS_SPELT_OUT:]:
        reasons = [fault for fault, own in rest for _ in own]
        text = f"{name} has {count(len(rest), 'more value')} that {saw}, in {count(len(reasons), 'row')}."
        yield _noted("unseen", feature.name, list(chain(*(own for _, own in rest))), text, reasons)


def _noted(key: str, column: str, rows: list[int], text: str, reasons: str | list[str]) -> Evidence:
    shown = ", ".join(map(str, sorted(rows)[:ROWS_SPELT_OUT])) + " and more" * (len(rows) > ROWS_SPELT_OUT)
    return Evidence(
        kind="unlikely_cell",
        key=key,
        columns=(column,),
        treatment="noted",
        rows=np.array(rows),
        suspicion=np.full(len(rows), NOTED_SUSPICION),
        text=text,
        action="Not flagged, since it may be true.",
        support=f"The model counts it as unknown. See row{'s' * (len(rows) > 1)} {shown}.",
        reasons=reasons,
    )
