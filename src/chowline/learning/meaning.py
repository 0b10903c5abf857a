"""The meaning of texts in a fit. The detectors of cells and rows read only the words; the learner is given both."""

from dataclasses import replace

from chowline.core.problem import Progress
from chowline.detection.batch import Batch
from chowline.encoding.meaning.meanings import Meanings, beside
from chowline.encoding.text import Text
from chowline.learning.bounding import Bounded
from chowline_schemas.training import TrainingSpec

NO_TEXT = "No column is free text, so `text_model` was not used. To read one as text, set its type in `column_types`."


def fit_meanings(batch: Batch, spec: TrainingSpec, progress: Progress) -> Meanings | None:
    """None if there is nothing to read, or no target to learn."""
    names = [each.name for each in batch.encoder.features if isinstance(each, Text)]
    if not (spec.text_model and names and batch.target):
        return None
    columns = {name: batch.rows.cells(batch.rows.names.index(name)) for name in names}
    return Meanings.fit(spec.text_model, columns, progress)


def with_meanings(batch: Batch, meanings: Meanings | None, progress: Progress) -> Batch:
    if meanings is None:
        return batch
    encoder = replace(batch.encoder, meanings=meanings)
    return replace(batch, encoder=encoder, x=beside(batch.x, encoder.meant(batch.rows, progress)))


def as_learned(given: Batch, bounded: Bounded, meanings: Meanings | None, progress: Progress) -> tuple[Batch, Bounded]:
    """Each with its texts' meaning. Batches that are one object stay so, which tells that nothing was repaired."""
    batches = {id(each): each for each in (given, bounded.batch, bounded.inspection.batch)}
    read = {key: with_meanings(each, meanings, progress) for key, each in batches.items()}
    inspection = replace(bounded.inspection, batch=read[id(bounded.inspection.batch)])
    return read[id(given)], replace(bounded, batch=read[id(bounded.batch)], inspection=inspection)
