"""A trained model: what it says of itself, and all that it can do with new rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

import chowline.hypotheses.registry  # noqa: F401  # registers every kind of predictor that a file may hold
from chowline.core.blas import steady_blas
from chowline.core.matrix import Matrix
from chowline.core.phrases import quote
from chowline.core.stored import pack, unpack
from chowline.detection.blame import Judge
from chowline.encoding.category import Category
from chowline.encoding.cleaned_rows import CleanedRows
from chowline.encoding.meaning.text_model import TextModel
from chowline.encoding.rows.base import Rows, TrainingRows
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.inputs import as_rows, with_place_names
from chowline.encoding.typed import typed_frame
from chowline.errors import InputError
from chowline.learning.result import TableFit
from chowline.learning.roles import row_groups
from chowline.migration import judge_among, trusted_in, with_rules
from chowline.prediction.answer import Prediction, explanation_frame
from chowline.prediction.conformal import Intervals, LabelSets
from chowline.prediction.explaining import explain_scores
from chowline.prediction.labels import classes_as_levels
from chowline.prediction.model_file import Arrays, reading_archive, write_archive
from chowline.prediction.pipeline import Pipeline, chosen_classes, probabilities_of
from chowline.prediction.profile import Reference
from chowline.prediction.screened import Screening
from chowline.reporting.evaluation import Tested, compare, score_labelled
from chowline.reporting.findings import list_findings
from chowline.reporting.held_out import calibrate
from chowline.reporting.insights import find_insights
from chowline.reporting.positive_class import with_threshold
from chowline.reporting.remembering import remember
from chowline.reporting.screening import screen
from chowline.reporting.summary import summarise
from chowline.rules.cleaning import apply_rules
from chowline.tables.table import Table
from chowline_schemas.evaluation import Evaluation, PairedTest
from chowline_schemas.findings import Finding
from chowline_schemas.rules import Rule
from chowline_schemas.screening import DEFAULT_TOLERANCE
from chowline_schemas.summary import Comparison, Insights, Metrics, ModelSummary
from chowline_schemas.tables import Label

_NOT_CALIBRATED = (
    "This model has no calibration for `interval`: it is from an earlier Chowline, or had too few rows to hold any "
    "out. Train it again."
)


@dataclass(frozen=True)
class Model:
    """A trained model, from `train`, `load_model` or an estimator's `model_`. One can serve many threads.

    Every method's `rows` are a frame, an array, a list of records or of lists, a dict of columns, a `Table`, or a
    file's path or content. Columns are matched by name or, without names, in the order of `summary.columns`.

    Attributes:
        summary: What was fitted and why, with its metrics and warnings.
    """

    pipeline: Pipeline
    summary: ModelSummary
    reference: Reference
    insights: Insights | None = None
    judge: Judge | None = None
    conformal: Intervals | LabelSets | None = None
    _findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, fit: TableFit, rows: TrainingRows, x: Matrix, warnings: Sequence[str]) -> "Model":
        """`x` holds the used ones of `rows` as they were repaired, and `warnings` those from before the fit."""
        groups = row_groups(rows.take(fit.used), fit.spec) if fit.spec.group_column is not None else None
        with steady_blas():
            reference = remember(fit, rows, x, groups)
            x = fit.pipeline.bounds.apply(x)
            return cls(
                fit.pipeline,
                summarise(fit, groups, warnings),
                reference,
                find_insights(fit, x),
                fit.judge,
                calibrate(fit, x),
                tuple(list_findings(fit)),
            )

    def findings(self) -> list[Finding]:
        """What is wrong with the training table, the most consequential first."""
        return list(self._findings)

    def rules(self) -> list[Rule]:
        """Those that people stated, and then those that were found: applied, or only offered."""
        return self.pipeline.cleaning.rules

    def clean(self, rows: Any) -> pl.DataFrame:
        """Every row and column, in order: typed, and repaired by the stated and applied rules."""
        return self.typed(apply_rules(self.pipeline.cleaning.acting, self.pipeline.reading(self._rows(rows)))[0])

    def typed(self, rows: CleanedRows) -> pl.DataFrame:
        """Levels and classes have training's spelling."""
        encoder, classes = self.pipeline.encoder, self.pipeline.classes
        known = {each.name: each for each in encoder.features if isinstance(each, Category)}
        if classes is not None and isinstance(classes[0], str):
            known[self.summary.target] = classes_as_levels(self.summary.target, classes)
        return typed_frame(rows, encoder.columns if rows.given.names is None else rows.names, known)

    def require_target(self) -> None:
        if not self.summary.target:
            raise InputError("This is an audit with no target, so it predicts nothing. Train with a `target`.")

    def predict(self, rows: Any, *, explain: bool = False, interval: float | None = None) -> Prediction:
        """The `predictions`, any `classes` with their `probabilities`, and `warnings` on unusual cells.

        Args:
            rows: New rows, which are first repaired by the model's rules.
            explain: Adds an `explanation`, with each column's contribution.
            interval: A coverage such as 0.9. It adds `intervals` or, for classes, `sets` of labels.

        Raises:
            InputError: A column is missing, or a cell cannot be read.
        """
        self.require_target()
        if interval is not None and self.conformal is None:
            raise InputError(_NOT_CALIBRATED)
        pipeline, chosen = self.pipeline, None
        scored = pipeline.score(self._rows(rows), keep_blocks=explain or interval is not None)
        if pipeline.classes is None:
            values, probabilities = np.ascontiguousarray(scored.scores[:, 0], float), None
        else:
            probabilities = probabilities_of(scored.scores)
            chosen = chosen_classes(probabilities, self.summary.threshold, self.summary.positive_place)
            values = pipeline.labels[chosen]
        explanation = intervals = sets = None
        if explain:
            explanation = explain_scores(pipeline, self.reference.typical, scored, chosen)
        if interval is not None and isinstance(self.conformal, Intervals):
            intervals = self.conformal.around(scored.blocks, values, interval)
        if interval is not None and isinstance(self.conformal, LabelSets) and probabilities is not None:
            sets = self.conformal.sets(probabilities, pipeline.labels, interval)
        return Prediction(
            values, pipeline.classes, probabilities, scored.warnings, scored.unusual, explanation, intervals, sets
        )

    def explain(self, rows: Any) -> pl.DataFrame:
        """Each column's contribution, and `baseline`. A row adds up to its value or its predicted class's log-odds."""
        explained = self.predict(rows, explain=True).explanation
        assert explained is not None
        return explanation_frame(explained)

    def evaluate(self, rows: Any) -> Evaluation:
        """The model's metrics on rows that have their labels."""
        return self._tested(self._rows(rows)).evaluation()

    def compare(self, other: "Model", rows: Any) -> PairedTest:
        """Whether this model is clearly better or worse than `other` on the same labelled rows, by its own loss."""
        own, others = self.summary, other.summary
        if (own.target, own.task) != (others.target, others.task):
            raise InputError(
                f"A {own.task} of {quote(own.target)} cannot be compared with "
                f"a {others.task} of {quote(others.target)}."
            )
        rows = self._rows(rows)
        return compare(self._tested(rows), other._tested(rows), own.loss_metric, self.reference.class_weights)

    def screen(self, rows: Any, tolerance: float = DEFAULT_TOLERANCE) -> Screening:
        """Look for faults and drift, and say whether the batch `passed`.

        Args:
            rows: New rows, with or without labels.
            tolerance: The largest share of flagged rows with which the batch passes.
        """
        return screen(self._rows(rows), self.pipeline, self.judge, self.reference, self.summary, tolerance)

    def with_threshold(self, threshold: float | None, positive_class: Label | None = None) -> "Model":
        """A copy that predicts `positive_class` wherever its probability is at least `threshold`.

        With no class, a threshold is for the second of two. With no `threshold`, the likeliest class is predicted.
        """
        return replace(self, summary=with_threshold(self.summary, threshold, positive_class))

    def with_test(self, evaluation: Evaluation) -> "Model":
        """A copy whose summary has `metrics.test`."""
        none = Comparison(rows=0, robust={}, plain={})
        metrics = (self.summary.metrics or Metrics(all_rows=none, trusted_rows=none)).model_copy()
        metrics.test = evaluation
        return replace(self, summary=self.summary.model_copy(update={"metrics": metrics}))

    @property
    def text_model(self) -> TextModel | None:
        """The `name` and the `digest` of the encoder with which the model reads text for its meaning, if it does."""
        meanings = self.pipeline.encoder.meanings
        return None if meanings is None else meanings.model

    def with_text_model(self, text_model: TextModel) -> "Model":
        """A copy that finds the same encoder in another way."""
        encoder = self.pipeline.encoder
        assert encoder.meanings is not None
        encoder = replace(encoder, meanings=replace(encoder.meanings, model=text_model))
        return replace(self, pipeline=replace(self.pipeline, encoder=encoder))

    def _rows(self, source: Any) -> Rows:
        if isinstance(source, Table):
            return FrameRows(source.cells, source.info.rows, source.info.decimal)
        return as_rows(with_place_names(source, self._known_names))

    @cached_property
    def _known_names(self) -> frozenset[str]:
        """Of the training table's columns, whether or not the model uses them."""
        return frozenset(self.pipeline.readers.beside(self.pipeline.encoder))

    def _tested(self, rows: Rows) -> Tested:
        self.require_target()
        return score_labelled(rows, self.pipeline, self.summary, self.reference)

    def save(self, target: Path | str | IO[bytes]) -> None:
        """Write the model file to `target`, a path or a binary stream."""
        arrays: Arrays = {}
        index = {
            "rule": pack(self.pipeline, arrays),
            "summary": self.summary.model_dump(),
            "reference": pack(self.reference, arrays),
            "insights": None if self.insights is None else self.insights.model_dump(),
            "judge": pack(self.judge, arrays),
            "conformal": pack(self.conformal, arrays),
            "findings": [finding.model_dump() for finding in self._findings],
        }
        write_archive(target, index, arrays)

    @classmethod
    def load(cls, source: Path | str | bytes, *, text_model: Path | str | None = None) -> "Model":
        """Open a model file. No code from the file is run.

        Args:
            source: Its path or its content.
            text_model: If it reads text with an encoder that this machine lacks: a folder, or a name to download.
        """
        model = cls._read(source)
        if text_model is None or model.text_model is None:
            return model
        return model.with_text_model(model.text_model.moved_to(str(text_model)))

    @classmethod
    def _read(cls, source: Path | str | bytes) -> "Model":
        with reading_archive(source) as (index, arrays):
            pipeline, summary = unpack(index["rule"], arrays), ModelSummary.model_validate(index["summary"])
            insights = None if index["insights"] is None else Insights.model_validate(index["insights"])
            if index["format"] == 1:  # its scaling is all that it kept of the training table
                return cls(pipeline, summary, Reference(pipeline.predictor.scaling.centre), insights)
            findings = tuple(map(Finding.model_validate, index["findings"]))
            reference, conformal = (unpack(index[name], arrays) for name in ("reference", "conformal"))
            if index["format"] == 2:
                pipeline, findings = with_rules(pipeline, findings, index["detectors"], arrays)
                judge = judge_among(index["detectors"], arrays)
                reference = replace(reference, trusted=trusted_in(findings))
            else:
                judge = unpack(index["judge"], arrays)
            return cls(pipeline, summary, reference, insights, judge, conformal, findings)


load_model = Model.load
