"""The detectors, in the order in which they run. Importing this module lets a model file's detectors be unpacked."""

from chowline.detection.cells.registry import CELL_DETECTORS
from chowline.detection.evidence import Detector
from chowline.detection.labels import new_labels  # noqa: F401 - fitted last, on the learner's scores
from chowline.detection.labels.slips import Slips
from chowline.detection.rows.registry import ROW_DETECTORS

DETECTORS: tuple[type[Detector], ...] = (*CELL_DETECTORS, Slips, *ROW_DETECTORS)
