"""The detectors, in the order in which they run. Importing this module lets a model file's detectors be unpacked."""

from chowline.detection.cells.registry import CELL_DETECTORS
from chowline.detection.evidence import Detector
from chowline.detection.rows.registry import ROW_DETECTORS

DETECTORS: tuple[type[Detector], ...] = (*CELL_DETECTORS, *ROW_DETECTORS)
