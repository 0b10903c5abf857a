"""What a review needs to know of stored tables, in order to find its rows in them."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chowline.review.following import Follower
from chowline.review.origin import Origin
from chowline.review.row_keys import IdSample
from chowline.review.standing import Standing
from chowline_workers.errors import ConflictError, DamagedError
from chowline_workers.storage.datasets import Datasets

if TYPE_CHECKING:
    from chowline.review.row_index import RowIndex

CACHED_INDEXES = 8
CACHED_SAMPLES = 64
INDEX_ROW_BYTES = 16


class ReviewTables:
    def __init__(self, datasets: Datasets) -> None:
        self._datasets = datasets
        self.index: Callable[[str, tuple[str, ...]], RowIndex] = lru_cache(CACHED_INDEXES)(partial(self._run, _index))
        self.sample: Callable[[str, str, tuple[str, ...]], IdSample] = lru_cache(CACHED_SAMPLES)(
            partial(self._run, _sample)
        )
        self._is_renumbered = lru_cache(CACHED_SAMPLES)(self._compare)
        # Runs a function that reads a table of some size. The API sends a large one to a helper process.
        self.run_by_size: Callable[..., Any] = lambda size, function, *arguments: function(*arguments)

    def follower(self, dataset_id: str, columns: Collection[str], standing: Standing) -> Follower:
        index, is_renumbered = partial(self.index, dataset_id), partial(self._is_renumbered, dataset_id)
        return Follower(dataset_id, columns, index, is_renumbered, standing)

    def _compare(self, dataset_id: str, origin: Origin) -> bool:
        assert origin.id_column is not None
        sample = origin.sample
        with suppress(ConflictError, DamagedError):  # with neither a sample nor the table, its ids are believed
            sample = sample or self.sample(origin.dataset_id, origin.id_column, origin.columns)
        return sample is not None and self._run(_is_renumbered, dataset_id, origin.id_column, sample)

    def _run(self, function: Callable[..., Any], dataset_id: str, *arguments: object) -> Any:
        table, rows = self._datasets.table_file(dataset_id), self._datasets.require(dataset_id).rows
        return self.run_by_size(max(table.stat().st_size, INDEX_ROW_BYTES * rows), function, table, *arguments)


# These import late, since a worker's own process has no use for the numerical libraries.


def _index(table: Path, columns: tuple[str, ...]) -> "RowIndex":
    from chowline.review.row_index import RowIndex
    from chowline.tables.table import Table

    return RowIndex.of(Table.load(table), columns)


def _sample(table: Path, id_column: str, columns: tuple[str, ...]) -> IdSample:
    from chowline.review.renumbering import sample_of
    from chowline.tables.table import Table

    return sample_of(Table.load(table), id_column, columns)


def _is_renumbered(table: Path, id_column: str, sample: IdSample) -> bool:
    from chowline.review.renumbering import is_renumbered
    from chowline.tables.table import Table

    return is_renumbered(Table.load(table), id_column, sample)
