"""Orders and sums that nearly all rows keep."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.phrases import quote
from chowline.core.tails import Tail
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import OFFER, Claim, Claims, Located, as_offer
from chowline.detection.cells.far_values import WIDER_STEP
from chowline.detection.cells.sample import FEWEST_VALUES, MOST_ROWS
from chowline.detection.cells.wording import cell_reasons
from chowline.rules.breaches import ROUNDING, as_fine_as
from chowline.rules.columns import Breach
from chowline.rules.sentences import sentence
from chowline_schemas.rules import Order, Sum

MOST_COLUMNS = 30
FEWEST_RELATED = 50
SUMMED_ROWS, ROUNDS = 1000, 8
RIDGE = 1e-12
MOST_BREAKING = 0.05  # of the rows, for an order
LEAST_CROSSED = 0.1  # of the rows, that would break an order if its columns were shuffled apart
SMOOTH = 9.0  # in nats: true differences can fall away this much more sharply than an exponential tail does


class Arithmetic(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        if len(batch) < FEWEST_RELATED:
            return
        rows = rng.choice(len(batch), min(len(batch), MOST_ROWS), replace=False)
        amounts = {name: values[rows] for name, values in batch.amounts()}
        dates = {batch.encoder.name_of(at): batch.x.dense[rows, at] for at in batch.encoder.layout.dates}
        for columns, past in ((amounts, "above"), (dates, "after")):
            if len(names := list(columns)[-MOST_COLUMNS:]) > 1:
                cells = np.array([columns[name] for name in names], float)
                yield from _sums(cells, names) if columns is amounts else _spells(cells, names)
                yield from _orders(cells, names, past)


def _orders(cells: Floats, names: list[str], past: str) -> Iterator[Claim]:
    """Of the pairs that the same rows break, the one with the best evidence."""
    is_known, found = (~np.isnan(cells)).astype(np.float32), []
    is_varied = np.array([len(np.unique(each)) >= FEWEST_VALUES for each in cells], bool)
    held = as_fine_as if past == "after" else lambda earlier, _: earlier
    for first, known in zip(np.flatnonzero(is_varied).tolist(), (is_known @ is_known.T)[is_varied], strict=True):
        breaking, crossed = ((held(cells[first], each) > each).sum(axis=1) for each in (cells, cells[:, ::-1]))
        is_kept = (
            (breaking > 0)
            & (breaking < MOST_BREAKING * known)
            & (crossed > np.maximum(LEAST_CROSSED * known, 10 * breaking))
        )
        for second in np.flatnonzero(is_kept & is_varied & (known >= FEWEST_RELATED)).tolist():
            has_both = ~np.isnan(cells[first] + cells[second])
            pair = np.array([held(cells[first], cells[second]), cells[second]])[:, has_both]
            # Amounts vary by factors, so two small ones are no closer than two large ones.
            sizes = abs(pair).sum(axis=0) + np.median(abs(pair)) / 10 if past == "above" else 1
            if _move_together(*pair):
                found.append((_cliff((pair[1] - pair[0]) / sizes) - SMOOTH, first, second))
    named = np.zeros(cells.shape[1], bool)
    for odds, first, second in sorted(found, reverse=True):
        if named[rows := held(cells[first], cells[second]) > cells[second]].mean() <= 0.5:
            named |= rows
            yield _order_claim(names[first], names[second], past, odds)


def _move_together(first: Floats, second: Floats) -> bool:
    """Two measures of one thing do. Unrelated amounts can keep an order only because they are in different units."""
    return bool(np.mean((first > np.median(first)) == (second > np.median(second))) > 2 / 3)


def _cliff(differences: Floats) -> float:
    """Minus the log chance of so few rows just below zero, if the rows just above it thinned out as they were doing.

    Or, if that is more, of a break as deep as the typical one.
    """
    above, below = np.sort(differences[differences > 0]), -differences[differences < 0]
    if not len(above):
        return 0.0
    near = above[: max(FEWEST_RELATED // 2, len(above) // 10)]
    inner, outer = np.sum(above <= near[-1]), np.sum(above <= 2 * near[-1]) - np.sum(above <= near[-1])
    expected, seen = inner * min(1, inner / (outer + 1)) ** 3, np.sum(below <= near[-1])
    scarce = expected - seen - seen * np.log(expected / max(seen, 1)) if expected > 10 * seen else 0.0
    deep = (np.median(below) + near[0]) / np.mean(near[-1] - near + near[-1] / len(near)) if not seen else 0.0
    return float(max(scarce, deep))


def _order_claim(first: str, second: str, past: str, odds: float) -> Claim:
    return Claim(
        "broken_rule",
        f"up to {second}",
        first,
        as_offer(odds),
        lambda subject, _: f"Values of {subject} are {past} {quote(second)}",
        f"Elsewhere {quote(first)} is not {past} {quote(second)}, though their ranges overlap.",
        Order(columns=[first, second]),
        kept="Kept, since either cell may be the wrong one.",
    )


def _spells(cells: Floats, names: list[str]) -> Iterator[Claim]:
    """The time from a date to the one that follows it most closely can be far, though neither date is."""
    for first in range(len(names)):
        spells = [(at, own[~np.isnan(own)]) for at, own in enumerate(cells - cells[first])]
        spells = [
            (at, own) for at, own in spells if len(own) >= FEWEST_RELATED and np.mean(own > 0) > 1 - MOST_BREAKING
        ]
        for second, own in sorted(spells, key=lambda each: np.median(each[1]))[:1]:
            tail = Tail.of(own.clip(0))
            for k in [each for each in tail.gaps() if each < MOST_BREAKING * len(own)][-1:]:
                yield _spell_claim(names[first], names[second], tail.centre + tail.reach(k), own, tail.ratio(k))


def _spell_claim(first: str, second: str, longest: float, spells: Floats, step: float) -> Claim:
    def locate(batch: Batch) -> Located:
        rows = np.flatnonzero(batch.rows.measures(second) - batch.rows.measures(first) > longest)
        return Located(breach := Breach(rows, (second, first)), cell_reasons(breach, batch.rows, ""))

    return Claim(
        "broken_cell",
        "late",
        second,
        as_offer(WIDER_STEP * np.log(step) + OFFER),
        lambda subject, _: f"{subject} is far longer after {quote(first)} than usual",
        f"In the other rows it is at most {timedelta(seconds=round(86_400 * spells[spells < longest].max()))} later.",
        locate=locate,
        kept="Kept, since either date may be the wrong one.",
    )


def _sums(cells: Floats, names: list[str]) -> Iterator[Claim]:
    """A total's parts have slope 1 in its regression by least absolute deviations: rows that add up decide it."""
    glance = cells[:, :SUMMED_ROWS]
    scales = np.nan_to_num(abs(glance)).mean(axis=1) + np.finfo(float).tiny
    design = np.vstack([np.nan_to_num(glance / scales[:, None], posinf=0, neginf=0), np.ones(glance.shape[1])])
    for total in range(len(names)):
        if len(np.unique(glance[total])) < FEWEST_VALUES:
            continue
        others, weights = np.delete(np.arange(len(design)), total), 1.0 - np.isnan(glance[total])
        x, y, known = design[others], design[total], weights
        for at in range(ROUNDS):
            gram = (x * weights) @ x.T  # columns may repeat, and weights be vast, so the ridge grows with it
            slopes = np.linalg.solve(gram + np.diag(ROUNDING + RIDGE * gram.diagonal()), (x * weights) @ y)
            off = abs(y - slopes @ x)
            weights = known / (off + ROUNDING)
            is_one = abs(slopes[:-1] * scales[total] / scales[others[:-1]] - 1) < 0.25
            if at and not is_one.any():
                break
        parts = others[:-1][is_one & glance[others[:-1]].any(axis=1)].tolist()
        is_exact = abs(glance[total] - glance[parts].sum(axis=0)) <= 10 * ROUNDING * abs(glance[total])
        # Where one part is all of it, the total is only a copy.
        if np.mean(is_exact[known > 0]) > 0.5 and np.mean(is_exact & ((glance[parts] != 0).sum(axis=0) > 1)) > 0.1:
            yield from _sum_claims(cells, names, total, parts)


def _sum_claims(cells: Floats, names: list[str], total: int, parts: list[int]) -> Iterator[Claim]:
    """Rounding leaves the sum a step or two out, and a part that the table lacks leaves it short in many rows."""
    off = cells[total] - cells[parts].sum(axis=0)
    off = off[~np.isnan(off)]
    decimals = next(
        (n for n in range(6) if np.allclose(cells[total], cells[total].round(n), 0, 1e-9, equal_nan=True)), 6
    )
    tolerance = 10.0**-decimals * len(parts) / 2
    over, short = np.sum(off < -tolerance), np.sum(off > tolerance)
    if len(off) >= FEWEST_RELATED and over + short:
        rule = Sum(columns=[names[at] for at in parts], total=names[total], tolerance=tolerance)
        yield Claim(
            "broken_rule",
            f"sum of {names[total]}",
            names[total],
            as_offer(-np.log(max(short / len(off), 1e-9) / MOST_BREAKING) * 2),
            lambda subject, _: f"{subject} is not the sum of its parts",
            f"In the other rows, {sentence(rule)}.",
            rule,
            kept="Kept, since any of the cells may be the wrong one.",
        )
