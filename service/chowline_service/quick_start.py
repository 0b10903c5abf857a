"""Saving a command, the API or a helper the slowest of its imports."""

import sys
from importlib import import_module


def load_xgboost_alone() -> None:
    """XGBoost imports scikit-learn if it can, for estimators that these never use. That takes as long as all else."""
    if "sklearn" in sys.modules:
        return
    sys.modules["sklearn"] = None  # type: ignore[assignment]  # Python's own way to make an import fail
    try:
        import_module("xgboost")
    finally:
        del sys.modules["sklearn"]
