"""A model as a route sees it: loaded, with the limits on a request, and with its counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from chowline.errors import InputError
from chowline.model import Model
from chowline.prediction.answer import Prediction
from chowline_schemas.models import ModelRecord
from chowline_schemas.tables import TableLimits
from chowline_workers.budget import READING_GROWTH
from chowline_workers.storage.catalog import Catalog

ANSWER_CELL_BYTES = 64  # a number of an answer, in the arrays that lead to it and as JSON


class Tally(ABC):
    """Rows predicted, for `/metrics`."""

    def count(self, prediction: Prediction) -> Prediction:
        self.add(len(prediction.predictions), prediction.unusual.out_of_range, prediction.unusual.unseen_level)
        return prediction

    @abstractmethod
    def add(self, rows: int, out_of_range: int, unseen_level: int) -> None: ...


@dataclass
class Sums(Tally):
    """What a helper hands back to the API."""

    rows: int = 0
    out_of_range: int = 0
    unseen_level: int = 0

    def add(self, rows: int, out_of_range: int, unseen_level: int) -> None:
        self.rows += rows
        self.out_of_range += out_of_range
        self.unseen_level += unseen_level


@dataclass(frozen=True)
class Served:
    record: ModelRecord
    model: Model
    limits: TableLimits
    tally: Tally

    def within(self, memory: int, extra_cells: int = 0) -> "Served":
        """With limits under which the rows and their answer fit in `memory` bytes."""
        cells = 1 + len(self.record.classes or ()) + extra_cells
        most = {
            "max_rows": min(self.limits.max_rows, max(memory // (cells * ANSWER_CELL_BYTES), 1)),
            "max_unpacked_bytes": min(self.limits.max_unpacked_bytes, memory // READING_GROWTH),
        }
        return replace(self, limits=self.limits.model_copy(update=most))


# From a request's body to the JSON answer. It may run in another process, so it must be picklable: a module-level
# function, or a `functools.partial` of one.
Responder = Callable[[Served, bytes], bytes]


def load_warm(catalog: Catalog, record: ModelRecord) -> Model:
    model = catalog.models.load(record)
    # A model's first prediction may import a library or build its trees, which must not happen on the event loop.
    if model.text_model:  # it never predicts there, and a review of it has no use for its encoder
        return model
    with suppress(InputError):
        model.predict([{column.name: None for column in model.summary.columns}])
    return model
