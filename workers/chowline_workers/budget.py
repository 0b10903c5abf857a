"""The one memory budget, and the limits that follow from it.

The processes themselves take a fixed part. The rest is for work: tables that the API's helpers read, and fits.
"""

from dataclasses import dataclass
from typing import Self

from pydantic import ByteSize

from chowline_schemas.settings import Settings, Share
from chowline_schemas.training import MOST_LEARNED_ROWS, MOST_SAMPLED_CELLS, VAST_CELLS
from chowline_workers.errors import SetupError
from chowline_workers.machine import total_memory, usable_cores

MIB = 2**20
# Resident memory as measured, with a margin.
API_BYTES = 620 * MIB  # the API with its small requests, and the process that forks its helpers
WORKER_BYTES = 430 * MIB  # a worker, the process that forks its fits, and one that waits for the next
SUPERVISOR_BYTES = 70 * MIB  # `serve`, and its queue server
TEXT_MODEL_BYTES = 300 * MIB  # a small sentence encoder, which an API process keeps once it has predicted with it
PROCESS_BYTES = 150 * MIB  # a helper or a fit, before it holds any data

LEAST_WORK_BYTES = PROCESS_BYTES + 100 * MIB
MOST_SPARED_BYTES = 1024 * MIB
BYTES_A_WORKER = 2048 * MIB  # with less, further workers would mostly wait for memory
MOST_DEFAULT_WORKERS = 4  # each may hold a whole table; a job uses the other cores as threads
MODELS_PART = 20
BODY_GROWTH = 3  # a body is held beside its table
READING_GROWTH = 5  # a reader's peak over the size of the table that it makes; up to 4.2 was measured
# The least that a fit holds: a single-precision number for each cell that is sure to be kept dense.
FIT_CELL_BYTES = 12  # as read, in float64, and standardised, in float32
MOST_DENSE_COLUMNS = 255  # a wider table may be counts, which are kept sparse


@dataclass(frozen=True)
class Budget:
    total: int
    work: int
    models: int  # for the models that an API process keeps loaded

    @classmethod
    def of(cls, settings: Settings, workers: int | None = None) -> Self:
        """For `serve` with that many workers, or else for an API or a worker alone."""
        total = in_bytes(settings.memory)
        api = API_BYTES + len(settings.text_models) * TEXT_MODEL_BYTES
        fixed = total // MODELS_PART + api
        if workers is not None:
            fixed += SUPERVISOR_BYTES + (settings.api_processes - 1) * api + workers * WORKER_BYTES
        work = settings.work_memory or total - fixed
        if work < LEAST_WORK_BYTES:
            raise SetupError(
                f"A memory budget of {in_words(total)} (CHOWLINE_MEMORY) leaves {in_words(max(work, 0))} for tables "
                f"and fits, which need {in_words(LEAST_WORK_BYTES)}. Allow more{', or fewer workers' * bool(workers)}."
            )
        return cls(total, work, total // MODELS_PART // settings.api_processes)

    @property
    def jobs(self) -> int:
        """For all fits together. The rest is spared, so that small uploads go on beside a large fit."""
        return self.work - min(self.work // 4, MOST_SPARED_BYTES)

    @property
    def request(self) -> int:
        """For the data of one request."""
        return self.work - PROCESS_BYTES

    @property
    def table(self) -> int:
        return self.request // READING_GROWTH

    def body_limit(self, limit: ByteSize, setting: str) -> tuple[ByteSize, str]:
        """The lesser of a setting and what can be read."""
        return min(
            (limit, setting),
            (ByteSize(self.request // BODY_GROWTH), f"from a CHOWLINE_MEMORY of {in_words(self.total)}"),
        )


def within_budget(settings: Settings) -> Settings:
    most = ByteSize(min(settings.max_unpacked_bytes, Budget.of(settings).table))
    return settings.model_copy(update={"max_unpacked_bytes": most})


def least_fit_bytes(rows: int, columns: int) -> int:
    """A lower bound, so that no job is refused that would have fitted."""
    cells = min(rows, MOST_LEARNED_ROWS) * min(columns, MOST_DENSE_COLUMNS)
    return FIT_CELL_BYTES * (min(cells, MOST_SAMPLED_CELLS) if rows * columns > VAST_CELLS else cells)


def default_workers(settings: Settings) -> int:
    return max(1, min(usable_cores(), MOST_DEFAULT_WORKERS, in_bytes(settings.memory) // BYTES_A_WORKER))


def in_bytes(memory: ByteSize | Share) -> int:
    return int(total_memory() * memory.percent / 100) if isinstance(memory, Share) else memory


def in_words(size: int) -> str:
    return ByteSize(size).human_readable(separator=" ")
