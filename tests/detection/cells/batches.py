"""Drawn tables as the batches that detectors see."""

import numpy as np
import polars as pl

from chowline.detection.batch import Batch
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.readers import Readers
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline_schemas.training import TrainingSpec


def patients(rng, rows=2000):
    """Related measurements, each written as finely as a clinic would."""
    male, age = rng.random(rows) < 0.5, rng.integers(20, 80, rows)
    height = rng.normal(164 + 13 * male, 6.5)
    weight = (height / 100) ** 2 * np.exp(rng.normal(3.2, 0.12, rows))
    systolic = rng.normal(100 + 0.5 * age, 12)
    return {
        "age": age.astype(float),
        "height": height.round(),
        "weight": weight.round(1),
        "waist": rng.normal(20 + 0.9 * weight, 5).round(),
        "systolic": systolic.round(),
        "diastolic": rng.normal(15 + 0.5 * systolic, 6).round(),
        "income": np.exp(rng.normal(10, 0.8, rows)).round(2),
        "sex": np.where(male, "male", "female").astype(object),
    }


def batch_of(columns, y=None, types=None, like=None):
    """With `like`, new rows without labels, encoded as that batch was."""
    frame = pl.DataFrame({name: values.tolist() for name, values in columns.items()})
    rows, notes = FrameRows(frame, len(frame)), Notes(strict=False)
    if like is None:
        kinds = {name: "number" if kind.is_numeric() else "category" for name, kind in frame.schema.items()}
        encoder, x = fit_encoder(rows, kinds | (types or {}), TrainingSpec(target="y"), notes)
        y = np.random.default_rng(1).normal(size=len(frame)) if y is None else y
    else:
        encoder, y = like.encoder, np.full(len(frame), np.nan)
        (x,) = encoder.encode(rows, notes)
    places = np.arange(len(frame)) if like is None else None
    cleaned = CleanedRows(rows, Readers().beside(encoder), {name: at for at, name in enumerate(rows.names)})
    return Batch(x, y, encoder, "y", None, cleaned, np.ones(len(frame)), places=places)


def fitted(kind, batch):
    return kind.fit(batch, np.random.default_rng(0))


def findings(kind, batch):
    return [each for each in fitted(kind, batch).score(batch) if len(each.rows)]
