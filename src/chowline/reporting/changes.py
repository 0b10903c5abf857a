"""What differs between two versions of a model, in words."""

import json
from collections.abc import Iterator, Sequence

from chowline.core.phrases import count, quote, quote_some
from chowline.rules.lists import changes_in_words, say_the_same
from chowline_schemas.findings import Finding
from chowline_schemas.models import ModelRecord

MOST_FINDINGS = 5

_NOT_SETTINGS = {"dataset_id", "name", "decisions", "rules", "ignore", "retrain_of"}  # these show in other sentences


def list_changes(
    this: ModelRecord, other: ModelRecord, findings: Sequence[Finding], earlier: Sequence[Finding]
) -> list[str]:
    """`findings` are those of `this`, and `earlier` those of `other`."""
    return [*_table(this, other), *_settings(this, other), *_fit(this, other), *_findings(findings, earlier)]


def _table(this: ModelRecord, other: ModelRecord) -> Iterator[str]:
    if this.spec.dataset_id != other.spec.dataset_id or this.rows != other.rows:
        yield f"Trained on another table: {count(this.rows, 'row')}, against {other.rows:,}."
    own, others = ({column.name: column.type for column in each.columns} for each in (this, other))
    if added := [name for name in own if name not in others]:
        yield f"Uses {quote_some(added)} too."
    if removed := [name for name in others if name not in own]:
        yield f"Does not use {quote_some(removed)}."
    yield from (f"{quote(n)} is a {own[n]}, not a {others[n]}." for n in own if own[n] != others.get(n, own[n]))
    for record, rest, words in ((this, other, "Has"), (other, this, "Lacks")):
        if labels := [label for label in record.classes or () if label not in (rest.classes or ())]:
            yield f"{words} the {'class' if len(labels) == 1 else 'classes'} {quote_some(labels)}."


def _settings(this: ModelRecord, other: ModelRecord) -> Iterator[str]:
    own, others = (
        each.spec.model_dump(mode="json", exclude=_NOT_SETTINGS)
        | each.model_dump(include={"task", "threshold", "positive_class"})
        for each in (this, other)
    )
    for name, value in own.items():
        if value != others[name]:
            yield f"{quote(name)} is {_written(value)}, against {_written(others[name])}."
    if not say_the_same(this.spec.rules, other.spec.rules):
        text, details = changes_in_words(other.spec.rules, this.spec.rules)
        yield " ".join([text, *details])
    if this.spec.decisions != other.spec.decisions:
        decisions = count(len(this.spec.decisions), "decision")
        yield f"Trained with {decisions} from review, against {len(other.spec.decisions):,}."


def _written(value: object) -> str:
    if value in (None, [], {}):
        return "unset"
    return quote(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _fit(this: ModelRecord, other: ModelRecord) -> Iterator[str]:
    if this.predicts != other.predicts:
        yield f"Predicts the {this.predicts}, not the {other.predicts}."
    if this.hypothesis != other.hypothesis:
        yield f"The fitted model is {quote(this.hypothesis)}, against {quote(other.hypothesis)}."
    if this.flagged != other.flagged:
        yield f"Flagged {count(this.flagged, 'row')}, against {other.flagged:,}."


def _findings(findings: Sequence[Finding], earlier: Sequence[Finding]) -> Iterator[str]:
    for some, rest, words in ((findings, earlier, "Found only here"), (earlier, findings, "Not found here")):
        shared = {finding.id for finding in rest}
        yield from [f"{words}: {each.text.rstrip('.')}." for each in some if each.id not in shared][:MOST_FINDINGS]
