"""The detectors of this folder, in the order in which they run."""

from chowline.detection.cells.arithmetic import Arithmetic
from chowline.detection.cells.far_values import FarValues
from chowline.detection.cells.impossible import ImpossibleValues
from chowline.detection.cells.keys import Keys
from chowline.detection.cells.levels import Spellings
from chowline.detection.cells.odd_forms import OddForms
from chowline.detection.cells.placeholders import Placeholders
from chowline.detection.cells.shifts import ShiftedCells
from chowline.detection.cells.stuck import StuckValues
from chowline.detection.cells.swaps import Swaps
from chowline.detection.cells.units import Units
from chowline.detection.cells.unlikely import UnlikelyCells
from chowline.detection.cells.unread import UnreadCells
from chowline.detection.evidence import Detector

# A code hides other faults, and a fault that can be undone comes before one that can only be made blank.
CELL_DETECTORS: tuple[type[Detector], ...] = (
    *(ShiftedCells, UnreadCells, Spellings, Placeholders),
    *(Swaps, Units, FarValues, ImpossibleValues, OddForms, StuckValues),
    *(Keys, Arithmetic, UnlikelyCells),
)
