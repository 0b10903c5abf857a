"""The detectors, in the order in which they run."""

from chowline.detection.cells.registry import CELL_DETECTORS
from chowline.detection.evidence import Detector
from chowline.detection.labels.slips import Slips
from chowline.detection.rows.blurred_triggers import BlurredTriggers
from chowline.detection.rows.copies import Copies
from chowline.detection.rows.registry import ROW_DETECTORS

DETECTORS: tuple[type[Detector], ...] = (*CELL_DETECTORS, Slips, *ROW_DETECTORS)
AGAINST_AN_ADVERSARY: tuple[type[Detector], ...] = (BlurredTriggers,)
WITHOUT_A_TARGET: tuple[type[Detector], ...] = (*CELL_DETECTORS, Copies)
