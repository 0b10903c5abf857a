"""What a name's next version has to be compared with, and on which table."""

from pydantic import BaseModel

from chowline_schemas.models import ModelRecord
from chowline_workers.errors import DamagedError
from chowline_workers.storage.datasets import Datasets
from chowline_workers.storage.ids import digest
from chowline_workers.storage.models import Models, may_serve
from chowline_workers.storage.records import Records
from chowline_workers.storage.store import Store

TEST_TABLES = "test-tables"
RECENT_RIVALS = 5


class GateTable(BaseModel):
    dataset_id: str


class Rival(BaseModel):
    model_id: str
    required: bool  # otherwise it is passed over if it cannot be compared


class Contest(BaseModel):
    """A verdict holds for as long as this stays the same."""

    test_dataset_id: str | None = None
    rivals: list[Rival] = []  # the serving version is first
    obstacle: str | None = None  # why nothing can be compared


class Gates:
    def __init__(self, store: Store, models: Models, datasets: Datasets) -> None:
        self._models, self._datasets = models, datasets
        self._tables = Records(store, TEST_TABLES, GateTable, "choice of a test table", "Give `test_dataset_id` again.")

    def last_table(self, name: str) -> str | None:
        """The test table that the name remembers, even if that dataset has been deleted."""
        if table := self._tables.find(digest(name)):
            return table.dataset_id
        leader = self._models.leader(name)  # a lost file must not open the gate
        return leader.gate.test_dataset_id if leader and leader.gate else None

    def remember(self, name: str, dataset_id: str) -> None:
        self._tables.write(digest(name), GateTable(dataset_id=dataset_id))

    def forget(self, name: str) -> None:
        self._tables.delete(digest(name))

    def contest(self, name: str, given: str | None) -> Contest | None:
        """None if the name has never had a test table, and the job has `given` none."""
        try:
            if (test_id := given or self.last_table(name)) is None:
                return None
            if not self._datasets.records.exists(test_id):
                return Contest(obstacle="The name's test table has been deleted. Give the next job another.")
            return Contest(test_dataset_id=test_id, rivals=self._rivals(name))
        except DamagedError as error:
            return Contest(obstacle=str(error))

    def _rivals(self, name: str) -> list[Rival]:
        """The pinned version, and the leader, which would serve with no pin. Then, so that the name cannot slide down
        in small steps, a few before the leader and the best that the leader met."""
        pinned, able = self._models.pinned(name), self._able_to_serve(name)
        required = {pinned.id: True} if pinned and pinned.target else {}
        if able:
            leader = able[0]
            # Pinning a later version is how a person moves on to other columns or another target.
            required.setdefault(leader.id, pinned is None or pinned.version < leader.version)
            for earlier in able[1:]:
                required.setdefault(earlier.id, False)
            best = leader.gate.best_earlier if leader.gate else None
            if best and (best_id := self._models.versions(name).model_id(str(best))):
                required.setdefault(best_id, False)
        return [Rival(model_id=model_id, required=needed) for model_id, needed in required.items()]

    def _able_to_serve(self, name: str) -> list[ModelRecord]:
        """The newest few that predict. Raises `DamagedError` if an unreadable version may be the leader."""
        able: list[ModelRecord] = []
        for model_id in self._models.versions(name).newest_first():
            try:
                record = self._models.outline_unless_deleted(model_id)
            except DamagedError:
                if not able:
                    raise
                continue
            if record and record.target and may_serve(record):
                able.append(record)
            if len(able) == RECENT_RIVALS:
                break
        return able
