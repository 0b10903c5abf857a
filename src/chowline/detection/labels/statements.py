"""A learner's verdicts on the labels, as evidence in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, figure, quote, roughly
from chowline.core.result import Reason, Verdicts
from chowline.detection.batch import Batch
from chowline.detection.evidence import IF_ANNOTATIONS, Evidence, Repair
from chowline.detection.labels.groups import group_keys
from chowline.detection.labels.regions import describe_region
from chowline.detection.plots import label_plot
from chowline.selection.target_scale import predictions
from chowline_schemas.findings import FindingKind

MANY_ROWS, MANY_SHARE = 30, 0.03

_SET_ASIDE = "The model did not learn these labels."
_KEPT = "Kept in training. A review can settle it."


def label_evidence(verdicts: Verdicts, batch: Batch, numbers: Ints) -> list[Evidence]:
    """`numbers` gives each row's number in the table."""
    found = [
        *_wrong_labels(verdicts, batch, numbers),
        *_groups(verdicts, batch),
        _near_duplicates(verdicts, batch),
        _outliers(verdicts, batch),
        _pruned_cells(verdicts, batch),
    ]
    others = (each for each in found[1:] if len(each.rows))
    return [replace(found[0], doubts=verdicts.suspicion), *others, *_if_annotations(verdicts, batch)]


def unlearned_label_evidence(batch: Batch, scores: Floats, suspicion: Floats, flagged: Mask) -> list[Evidence]:
    """For rows that the learner never saw. Each is judged alone, by the model's `scores`, so there are no groups."""
    reasons, expected = (suspicion > 0.5) * Reason.WRONG_LABEL, predictions(scores, len(batch.classes or ()))
    verdicts = Verdicts(suspicion, reasons, flagged, expected, np.zeros(len(batch), np.intp))
    return label_evidence(verdicts, batch, np.arange(len(batch)))


def _if_annotations(verdicts: Verdicts, batch: Batch) -> Iterator[Evidence]:
    """Only the table's owner knows what its labels are."""
    if verdicts.contradicted - verdicts.flagged.sum() >= max(MANY_ROWS, MANY_SHARE * len(batch)):
        yield Evidence(
            kind="wrong_label",
            key=IF_ANNOTATIONS,
            columns=(batch.target,),
            treatment="noted",
            rows=np.arange(0),
            suspicion=np.zeros(0),
            text=f"If {quote(batch.target)} is someone's judgement, and not what happened, then about "
            f'{count(verdicts.contradicted, "label")} look wrong. Train with `labels="annotations"` to flag them.',
            action="They were learned as outcomes, which can honestly surprise.",
            support="A model of the other rows clearly expects another class for each of them.",
            reasons="",
        )


def _about(verdicts: Verdicts, batch: Batch, rows: Ints, kind: FindingKind, key: str, **words: str) -> Evidence:
    """Evidence against these rows' labels, which is acted on if the learner flagged them."""
    is_acted_on, expected = bool(verdicts.flagged[rows].any()), verdicts.expected[rows]
    return Evidence(
        kind=kind,
        key=key,
        columns=(batch.target,),
        treatment="set_aside" if is_acted_on else "disputed",
        rows=rows,
        suspicion=verdicts.suspicion[rows],
        text=words["text"],
        action=_SET_ASIDE if is_acted_on else _KEPT,
        support=words["support"],
        reasons=words.get("reason", ""),
        suggested=expected,
        repairs=(Repair(batch.target, expected if batch.classes is None else list(map(batch.label, expected))),),
        plot=label_plot(batch, verdicts.expected, rows),
    )


def _wrong_labels(verdicts: Verdicts, batch: Batch, numbers: Ints) -> Iterator[Evidence]:
    wrong = verdicts.reason == Reason.WRONG_LABEL
    is_convicted = bool((wrong & verdicts.flagged).any())
    rows = np.flatnonzero(wrong & (verdicts.flagged == is_convicted))
    noun = "label" if batch.classes else "value"
    many = count(len(rows), noun) + f" of {quote(batch.target)}"
    support = f"A model of the other rows expects another {noun} in each case."
    text = f"{many} {'looks' if len(rows) == 1 else 'look'} wrong."
    if not is_convicted:
        text = (
            f"{many} {'is' if len(rows) == 1 else 'are'} unusual for {'its row' if len(rows) == 1 else 'their rows'}."
        )
        support += " That can be a mistake, or a rare outcome that no column explains."
    reasons = [_wrong_label(verdicts, batch, row, numbers, is_convicted) for row in rows.tolist()]
    yield replace(_about(verdicts, batch, rows, "wrong_label", "", text=text, support=support), reasons=reasons)


def _wrong_label(verdicts: Verdicts, batch: Batch, row: int, numbers: Ints, is_convicted: bool) -> str:
    label, expected = float(batch.y[row]), float(verdicts.expected[row])
    if batch.classes is None:
        reason = f"{quote(batch.target)} is {figure(label)}; the other rows suggest about {roughly(expected)}"
    else:
        likely = quote(batch.label(expected))
        reason = "label looks wrong" + (f": likely {likely}" if expected != label else "")
        if not is_convicted:
            reason = f"{quote(batch.target)} is {_written(batch, label)}; the other rows suggest {likely}"
    similar = [f"{numbers[other]} ({_written(batch, batch.y[other])})" for other in verdicts.similar.get(row, ())]
    return f"{reason}. The most similar rows are {', '.join(similar)}" if similar else reason


def _groups(verdicts: Verdicts, batch: Batch) -> Iterator[Evidence]:
    members = verdicts.reason == Reason.CONTRARY_GROUP
    keys = group_keys(np.nan_to_num(batch.y), verdicts.expected, len(batch.classes or ()))
    for key in np.unique(keys[members]).tolist():
        rows, name = np.flatnonzero(members & (keys == key)), _group_name(batch, key)
        is_set_aside = bool(verdicts.flagged[rows].any())
        rows = rows[verdicts.flagged[rows] == is_set_aside]
        kind: FindingKind = "planted_group" if is_set_aside else "disputed_group"
        target, where = quote(batch.target), describe_region(batch, rows)
        claim = f"{target} is {quote(name)}" if batch.classes else f"{target} is far {name}"
        yield _about(
            verdicts,
            batch,
            rows,
            kind,
            name,
            text=f"In a group of {count(len(rows), 'row')}, {claim}, against the trend of the other rows.{where}",
            support="They lie together and agree with each other, so they are not scattered slips. A true pattern "
            "looks like this, and so does a block of rows that was labelled wrongly.",
            reason=f"in a group of {count(len(rows), 'row')} that agree with each other and contradict the trend",
        )


def _near_duplicates(verdicts: Verdicts, batch: Batch) -> Evidence:
    rows = np.flatnonzero(verdicts.reason == Reason.PLANTED_GROUP)
    rows = rows[verdicts.flagged[rows] == verdicts.flagged[rows].any()]
    sizes = verdicts.group_size[rows].tolist()
    evidence = _about(
        verdicts,
        batch,
        rows,
        "planted_group",
        "near-duplicates",
        text=f"{count(len(rows), 'near-identical row')} contradict the rest.",
        support="They lie far closer together than other rows do, and the other rows suggest another target.",
    )
    reasons = [f"one of {size:,} near-identical rows that contradict the rest" for size in sizes]
    return replace(evidence, columns=(), reasons=reasons, repairs=())


def _outliers(verdicts: Verdicts, batch: Batch) -> Evidence:
    rows = np.flatnonzero(verdicts.reason == Reason.OUTLIER)
    evidence = _about(
        verdicts,
        batch,
        rows,
        "outlier",
        "",
        text=f"The stated distribution does not explain {count(len(rows), 'row')}.",
        support="They lie in directions in which the table varies more than clean rows can.",
        reason="its values are unlike those of the other rows",
    )
    return replace(evidence, columns=(), repairs=(), plot=None)


def _pruned_cells(verdicts: Verdicts, batch: Batch) -> Evidence:
    """Under a stated distribution, every column is a number."""
    cells, names = verdicts.cells, batch.number_names
    found: dict[int, dict[str, str]] = {}
    for row, column, low, high in zip(*(each.tolist() for each in vars(cells).values()), strict=True):
        value, name = figure(float(batch.x.dense[row, column])), names[column]
        found.setdefault(row, {})[name] = f"{quote(name)} is {value}; other rows are {figure(low)} to {figure(high)}"
    rows = np.fromiter(found, np.intp, len(found))
    evidence = _about(
        verdicts,
        batch,
        rows,
        "broken_cell",
        "stated",
        text=f"There is a cell that the stated distribution rules out in {count(len(rows), 'row')}.",
        support="No clean table of this size would hold a value so far out.",
    )
    return replace(
        evidence,
        columns=tuple(names[column] for column in np.unique(cells.columns).tolist()),
        reasons=[". ".join(list(each.values())[:3]) for each in found.values()],
        named=[tuple(each) for each in found.values()],
        repairs=(),
        plot=None,
    )


def _group_name(batch: Batch, key: int) -> str:
    return str(batch.label(key)) if batch.classes else ("lower", "higher")[key]


def _written(batch: Batch, value: float) -> str:
    return quote(batch.label(value)) if batch.classes else figure(float(value))
