"""The detectors of this folder, in the order in which they run."""

from chowline.detection.cells.far_values import FarValues
from chowline.detection.cells.missing_codes import MissingCodes
from chowline.detection.cells.misspellings import Misspellings
from chowline.detection.cells.stuck import StuckValues
from chowline.detection.cells.swaps import Swaps
from chowline.detection.cells.units import Units
from chowline.detection.cells.unlikely import UnlikelyCells
from chowline.detection.evidence import Detector

# A fault that can be undone comes before one that can only be made blank.
CELL_DETECTORS: tuple[type[Detector], ...] = (
    Misspellings,
    Swaps,
    Units,
    FarValues,
    MissingCodes,
    StuckValues,
    UnlikelyCells,
)
