"""The detectors of this folder, in the order in which they run."""

from chowline.detection.cells.far_values import FarValues
from chowline.detection.evidence import Detector

CELL_DETECTORS: tuple[type[Detector], ...] = (FarValues,)
