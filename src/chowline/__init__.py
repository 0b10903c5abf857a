"""Robust training on tables that hold wrong labels, broken cells and planted rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chowline.auditing import Audit
    from chowline.chow import ChowParameters, chow_parameters
    from chowline.client import Client
    from chowline.errors import ChowlineError, InputError, LimitError
    from chowline.estimators import RobustClassifier, RobustRegressor, TrainingWarning
    from chowline.model import Model, load_model
    from chowline.prediction.unusual import PredictionWarning
    from chowline.tables.reading import read_table
    from chowline.training import audit, train
    from chowline_schemas.training import TrainingSpec

__all__ = [
    "Audit",
    "ChowParameters",
    "ChowlineError",
    "Client",
    "InputError",
    "LimitError",
    "Model",
    "PredictionWarning",
    "RobustClassifier",
    "RobustRegressor",
    "TrainingSpec",
    "TrainingWarning",
    "audit",
    "chow_parameters",
    "load_model",
    "read_table",
    "train",
]

# Imported on first use, so that serving a model or printing help does not wait for scikit-learn.
_NAMES_BY_MODULE = {
    "chowline.auditing": ("Audit",),
    "chowline.chow": ("ChowParameters", "chow_parameters"),
    "chowline.client": ("Client",),
    "chowline.errors": ("ChowlineError", "InputError", "LimitError"),
    "chowline.estimators": ("RobustClassifier", "RobustRegressor", "TrainingWarning"),
    "chowline.model": ("Model", "load_model"),
    "chowline.prediction.unusual": ("PredictionWarning",),
    "chowline.tables.reading": ("read_table",),
    "chowline.training": ("audit", "train"),
    "chowline_schemas.training": ("TrainingSpec",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'chowline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
