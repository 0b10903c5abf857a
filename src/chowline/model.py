"""A trained model and its file: a zip of versioned JSON and plain arrays, which can hold no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

import chowline.detection.registry  # and every kind of detector
import chowline.hypotheses.registry  # noqa: F401  # registers every kind of predictor that a file may hold
from chowline.core.matrix import Matrix
from chowline.core.stored import pack, unpack
from chowline.detection.evidence import Detector
from chowline.encoding.rows.inputs import as_rows
from chowline.errors import InputError
from chowline.learning.result import TableFit
from chowline.prediction.pipeline import Pipeline, Prediction
from chowline.reporting.findings import list_findings
from chowline.reporting.insights import find_insights
from chowline.reporting.summary import summarise
from chowline_schemas.findings import Finding
from chowline_schemas.summary import Insights, ModelSummary

FORMAT_VERSION = 2
_INDEX = "model.json"


@dataclass(frozen=True)
class Model:
    pipeline: Pipeline
    summary: ModelSummary
    insights: Insights | None = None
    detectors: tuple[Detector, ...] = ()
    _findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, fit: TableFit, x: Matrix, warnings: Sequence[str]) -> "Model":
        """`x` holds the used rows as they were given, and `warnings` those from before the fit."""
        findings = tuple(list_findings(fit))
        return cls(fit.pipeline, summarise(fit, warnings), find_insights(fit, x), fit.detectors, findings)

    def findings(self) -> list[Finding]:
        """What is wrong with the training table, the most consequential first."""
        return list(self._findings)

    def predict(self, rows: Any) -> Prediction:
        """Predict from a frame, an array, a list of records or of lists, a file, or anything in `rows.inputs`."""
        return self.pipeline.predict(as_rows(rows))

    def save(self, target: Path | str | IO[bytes]) -> None:
        arrays: dict[str, NDArray[Any]] = {}
        index = {
            "format": FORMAT_VERSION,
            "rule": pack(self.pipeline, arrays),
            "summary": self.summary.model_dump(),
            "insights": None if self.insights is None else self.insights.model_dump(),
            "detectors": pack(self.detectors, arrays),
            "findings": [finding.model_dump() for finding in self._findings],
        }
        with zipfile.ZipFile(target, "w") as archive:
            # A bare `ZipInfo` has a fixed date, so that the same model is the same bytes.
            archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index), zipfile.ZIP_DEFLATED, compresslevel=1)
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @classmethod
    def load(cls, source: Path | str | bytes) -> "Model":
        """Open a model file, given by its path or its content."""
        try:
            with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
                index = json.loads(archive.read(_INDEX))
                if index["format"] > FORMAT_VERSION:
                    raise InputError(f"The model file has format {index['format']}, which needs a newer Chowline.")
                arrays = {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                    for name in archive.namelist()
                    if name.endswith(".npy")
                }
            insights = None if index["insights"] is None else Insights.model_validate(index["insights"])
            return cls(
                unpack(index["rule"], arrays),
                ModelSummary.model_validate(index["summary"]),
                insights,
                unpack(index.get("detectors", []), arrays),
                tuple(map(Finding.model_validate, index.get("findings", []))),
            )
        except InputError:
            raise
        except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError("The file is not a Chowline model, or it is damaged.") from error


load_model = Model.load
