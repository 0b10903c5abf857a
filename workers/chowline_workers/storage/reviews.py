"""A person's verdicts on a model's rows. Each change is a record of its own, so two reviewers lose nothing."""

from chowline.errors import InputError
from chowline_schemas.models import ModelRecord
from chowline_schemas.review import Decision, ReviewChange
from chowline_workers.storage.ids import new_id
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

FOLDER = "reviews"


class Reviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def decisions(self, model: ModelRecord) -> dict[int, Decision]:
        """By row: the verdicts that the model was trained with, and then those made since."""
        changes = self._changes(model.id)
        verdicts = {decision.row: decision for decision in model.spec.decisions}
        for change in changes.find_all(changes.names()).values():
            for row in change.undo:
                verdicts.pop(row, None)
            verdicts.update((decision.row, decision) for decision in change.decisions)
        return dict(sorted(verdicts.items()))

    def add(self, model: ModelRecord, change: ReviewChange) -> None:
        last = max((*change.undo, *(decision.row for decision in change.decisions)), default=0)
        if last >= model.rows:
            raise InputError(f"There is no row {last}: the table's rows are 0 to {model.rows - 1}.")
        changes = self._changes(model.id)
        # The count comes first, so that the order holds even where replicas' clocks disagree.
        changes.write(f"{len(changes.names()):09d}-{new_id('change')}", change)

    def delete(self, model_id: str) -> None:
        self._store.delete_folder(f"{FOLDER}/{model_id}")

    def _changes(self, model_id: str) -> Records[ReviewChange]:
        return Records(self._store, f"{FOLDER}/{model_id}", ReviewChange)
