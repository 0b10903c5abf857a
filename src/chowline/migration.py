"""A model file of format 2 held its detectors. Their conclusions become rules, and the rest is passed over.

The detectors are read as plain data, under the names that the file gives to them and to their fields.
"""

import math
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from chowline.core.phrases import figure, quote
from chowline.core.stored import unpack
from chowline.detection.cells.limits import as_written, decimals_of, round_between
from chowline.detection.evidence import finding_id
from chowline.encoding.boolean import Boolean
from chowline.encoding.category import Category
from chowline.encoding.encoder import Encoder
from chowline.prediction.model_file import Arrays
from chowline.prediction.pipeline import Pipeline
from chowline.rules.cleaning import Cleaning, Step
from chowline.tables.cells.dates import write_date
from chowline_schemas.findings import Finding, FindingKind
from chowline_schemas.rules import Check, Keep, Map, Missing, Range, Scale, Swap, Trigger
from chowline_schemas.tables import Label

JUDGES = ("new_classes", "new_values")
TRUSTED = "Trusted in review."
LEAST_GAP = 1.5  # between two units, as a ratio, for a range to tell them apart

_SLIP = re.compile(r"`([^`…]+)` for `([^`…]+)`")  # a long one is cut short


@dataclass(frozen=True)
class _Fault:
    """What gave a finding its id, and the rules that stand for it."""

    kind: FindingKind
    columns: Sequence[str]
    key: str
    rules: Sequence[Check]
    is_whole: bool = True  # if not, a decision on the finding has to hold by its rows

    @property
    def id(self) -> str:
        return finding_id(self.kind, tuple(self.columns), self.key)


def with_rules(
    pipeline: Pipeline, findings: Sequence[Finding], detectors: Sequence[Any], arrays: Arrays
) -> tuple[Pipeline, tuple[Finding, ...]]:
    """The pipeline still predicts without the rules, as it did."""
    stored, by_id = {each["kind"]: each for each in detectors}, {each.id: each for each in findings}
    faults = list(_misspellings(findings))
    for kind, read in _READERS.items():
        faults += read(_plain(stored[kind], arrays), pipeline.encoder) if kind in stored else ()
    faults.sort(key=lambda each: each.kind != "missing_code")  # a code is neither in another unit nor far
    trusted = {name for each in findings if each.action == TRUSTED for name in each.columns}
    rules = {each.id: _in_force(each.rules, by_id[each.id], trusted) for each in faults if each.id in by_id}
    rejected = [
        Step(Keep(rule=rule.with_status("stated")), key) for key in trusted_in(findings) for rule in rules.get(key, ())
    ]
    found = [Step(rule, key) for key, own in rules.items() if by_id[key].action != TRUSTED for rule in own]
    whole = {each.id: rules.get(each.id, []) for each in faults if each.is_whole}
    return (
        replace(pipeline, cleaning=Cleaning.of([*rejected, *found])),
        tuple(each.model_copy(update={"rules": whole.get(each.id, [])}) for each in findings),
    )


def judge_among(detectors: Sequence[Any], arrays: Arrays) -> Any:
    return next((unpack(each, arrays) for each in detectors if each["kind"] in JUDGES), None)


def trusted_in(findings: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.id for each in findings if each.action == TRUSTED))


def _in_force(rules: Sequence[Check], finding: Finding, trusted: Container[str]) -> list[Check]:
    """Cells that a person had trusted went on to be blanked as far values, so their columns get no range."""
    if finding.treatment not in ("repaired", "set_aside"):
        return [each.with_status("offered") for each in rules]
    undoes_trust = any(isinstance(each, Range) and each.column in trusted for each in rules)
    return [] if undoes_trust else [each.with_status("applied") for each in rules]


def _plain(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, list):
        return [_plain(each, arrays) for each in packed]
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]].tolist()
    return SimpleNamespace(**{name: _plain(each, arrays) for name, each in packed["fields"].items()})


def _misspellings(findings: Sequence[Finding]) -> Iterator[_Fault]:
    """The detector kept only the right spellings. The wrong ones are the first three, which its finding quotes."""
    for each in findings:
        if each.kind == "misspelt_level" and (slips := _SLIP.findall(each.text)):
            values: dict[Label, Label] = {typed.strip(): meant for typed, meant in slips}
            is_whole = each.text.endswith(": " + ", ".join(f"`{typed}` for `{meant}`" for typed, meant in slips) + ".")
            yield _Fault(each.kind, each.columns, "misspelt", [Map(column=each.columns[0], values=values)], is_whole)


def _swaps(swaps: Any, encoder: Encoder) -> Iterator[_Fault]:
    """Only where the two columns' ranges lie apart can no right row look swapped."""
    for mixture in swaps.mixtures:
        names, (one, other) = [encoder.name_of(at) for at in mixture.columns], mixture.marginals
        if (gap := max(one.least - other.most, other.least - one.most)) > 0:
            first, second = (_plausible(each, room=gap / 2) for each in (other, one))
            yield _Fault("swapped_columns", names, "swap", [Swap(columns=names, first=first, second=second)])


def _units(units: Any, encoder: Encoder) -> Iterator[_Fault]:
    for fault in units.faults:
        mixture, (right,) = fault.mixture, fault.mixture.marginals
        name, factor = encoder.name_of(mixture.columns[0]), mixture.factor
        if right.least > 0 and max(factor, 1 / factor) > LEAST_GAP * right.most / right.least:
            low, high = (float(f"{max(0, each) * factor:.12g}") for each in _plausible(right))
            if factor > 1:
                low = max(low, round_between(right.most, right.least * factor))
            else:
                high = min(high, round_between(right.most * factor, right.least))
            decimals = decimals_of(mixture.step)
            rule = Scale(column=name, factor=float(f"{1 / factor:.12g}"), min=low, max=high, decimals=decimals)
            for key in (f"{factor:.4g}", "larger" if factor > 1 else "smaller"):  # the first if it knew the unit
                yield _Fault("wrong_unit", [name], key, [rule])


def _far_values(far: Any, encoder: Encoder) -> Iterator[_Fault]:
    def limit(at: int, kept: float, cut: float) -> Any:
        return (
            _written(encoder, far.columns[at], round_between(kept / 2 + cut / 2, cut)) if math.isfinite(cut) else None
        )

    for group in far.groups:
        columns = [far.columns[at] for at in group.places]
        if any(encoder.layout.labels[at] != encoder.name_of(at) for at in columns):
            continue  # one number of a vector, which no rule can name
        rules: list[Check] = []
        for at in group.places:
            name, low, high = encoder.name_of(far.columns[at]), far.low[at], far.high[at]
            if group.code is None:
                rules.append(Range(column=name, min=limit(at, far.least[at], low), max=limit(at, far.most[at], high)))
            else:
                rules.append(Missing(column=name, values=[_written(encoder, far.columns[at], group.code)]))
        names = [encoder.name_of(at) for at in columns]
        if group.code is None:
            yield _Fault("broken_cell", names, "far", rules)
        else:
            yield _Fault("missing_code", names, repr(group.code), rules)


def _missing_codes(codes: Any, encoder: Encoder) -> Iterator[_Fault]:
    for each in codes.codes:
        name = encoder.name_of(each.column)
        yield _Fault("missing_code", [name], repr(each.code), [Missing(column=name, values=[as_written(each.code)])])


def _backdoors(backdoors: Any, encoder: Encoder) -> Iterator[_Fault]:
    features = {each.name: each for each in encoder.features}
    for each in backdoors.backdoors:
        values: dict[str, Label] = {}
        phrases = []
        for name, value in zip(each.columns, each.values, strict=True):
            if (feature := features.get(name)) is None:
                values[name], spelt = as_written(value), figure(value)
            elif isinstance(feature, Category):
                values[name], spelt = feature.spellings[int(value)], quote(feature.spellings[int(value)])
            elif isinstance(feature, Boolean):
                values[name] = spelt = "true" if value else "false"
            else:
                values[name] = spelt = str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
            phrases.append(f"{quote(name)} is {spelt}")
        yield _Fault("backdoor", each.columns, " and ".join(phrases), [Trigger(values=values)])


def _trigger_words(triggers: Any, encoder: Encoder) -> Iterator[_Fault]:
    sparse = len(encoder.numbers.sparse) + sum(len(each.labels()) for each in encoder.features if each.is_sparse)
    for each in triggers.words:
        at = each.place - sparse  # the sparse columns come last
        if (label := encoder.layout.labels[at]) != (name := encoder.name_of(at)):
            word = label.removeprefix(f"{name}:")
            yield _Fault("backdoor", [name], f"{quote(name)} has the word {quote(word)}", [Trigger(words={name: word})])


_READERS: dict[str, Callable[[Any, Encoder], Iterator[_Fault]]] = {  # in the order in which they ran
    "swaps": _swaps,
    "units": _units,
    "far_values": _far_values,
    "missing_codes": _missing_codes,
    "backdoors": _backdoors,
    "trigger_words": _trigger_words,
}


def _written(encoder: Encoder, column: int, value: float) -> int | float | str:
    return write_date(value) if column in encoder.layout.dates else as_written(value)


def _plausible(marginal: Any, room: float = math.inf) -> list[float]:
    """Round ends. They lie past the right values by a quarter of their range or more, if there is `room`."""
    room = min(room, marginal.most - marginal.least)
    return [round_between(marginal.least - room, marginal.least), round_between(marginal.most, marginal.most + room)]
