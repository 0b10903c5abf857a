"""The detectors of this folder, in the order in which they run."""

from chowline.detection.evidence import Detector

CELL_DETECTORS: tuple[type[Detector], ...] = ()
