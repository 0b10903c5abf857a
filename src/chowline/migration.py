"""A model file of format 2 held its detectors. Their conclusions become rules."""

from collections.abc import Sequence
from typing import Any

from chowline.core.stored import unpack
from chowline.detection.blame import Judge
from chowline.prediction.model_file import Arrays
from chowline.prediction.pipeline import Pipeline
from chowline_schemas.findings import Finding


def from_second_format(
    pipeline: Pipeline, detectors: Sequence[Any], arrays: Arrays, findings: tuple[Finding, ...]
) -> tuple[Pipeline, Judge | None, tuple[Finding, ...]]:
    judges = [each for each in detectors if each["kind"] in ("new_classes", "new_values")]
    return pipeline, unpack(judges[0], arrays) if judges else None, findings
