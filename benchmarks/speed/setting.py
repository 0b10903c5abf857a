"""What a section is given."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setting:
    directory: Path  # empty, and deleted after the section
    scale: float
    mlserver: Path

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))
