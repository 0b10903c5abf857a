"""A large request for a model, as a helper process answers it: from one file to another."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from chowline.errors import LimitError
from chowline.model import Model
from chowline_schemas.models import ModelRecord
from chowline_service.parts import LONG_BYTES, NotInPartsError, answer_in_parts
from chowline_service.served import Responder, Served, Sums
from chowline_workers.budget import BODY_GROWTH, Budget, in_words
from chowline_workers.storage.catalog import Catalog

_last_model: dict[tuple[str, float | None, int | None], Model] = {}


@dataclass(frozen=True)
class Bulk:
    catalog: Catalog
    record: ModelRecord
    respond: Responder
    extra_cells: int
    by_row: bool

    def answer(self, body: Path, answer: Path) -> Sums:
        limits, memory = self.catalog.settings.predict_limits, Budget.of(self.catalog.settings).request
        served = Served(self.record, self._model(), limits, Sums()).within(memory, self.extra_cells)
        size, sums = body.stat().st_size, Sums()
        try:
            if self.by_row and size > LONG_BYTES:
                with suppress(NotInPartsError):
                    answer_in_parts(partial(self.respond, replace(served, tally=sums)), body, answer, limits.max_rows)
                    return sums
            if size > (most := memory // BODY_GROWTH):
                raise LimitError(
                    f"The request has {in_words(size)}, and the limit is {in_words(most)} (CHOWLINE_MEMORY). Only "
                    "predictions for Parquet or plain comma-separated UTF-8 may be longer, as they are read in parts."
                )
            answer.write_bytes(self.respond(replace(served, tally=(sums := Sums())), body.read_bytes()))
        except LimitError as error:
            if f"{served.limits.max_rows:,} rows" not in str(error) or served.limits.max_rows == limits.max_rows:
                raise
            raise LimitError(
                f"{error} This model's answer for that many fills the {in_words(memory)} that a request may use "
                "(CHOWLINE_MEMORY). Send fewer rows at a time."
            ) from error
        return sums

    def _model(self) -> Model:
        if (key := (self.record.id, self.record.threshold, self.record.positive_place)) not in _last_model:
            _last_model.clear()
            _last_model[key] = self.catalog.models.load(self.record)
        return _last_model[key]
