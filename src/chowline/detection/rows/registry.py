"""The detectors of this folder, in the order in which they run."""

from chowline.detection.evidence import Detector
from chowline.detection.rows.backdoors import Backdoors
from chowline.detection.rows.bad_sources import BadSources
from chowline.detection.rows.clusters import Clusters
from chowline.detection.rows.copies import Copies
from chowline.detection.rows.leaks import Leaks
from chowline.detection.rows.trigger_words import TriggerWords

ROW_DETECTORS: tuple[type[Detector], ...] = (Leaks, Copies, Clusters, Backdoors, TriggerWords, BadSources)
