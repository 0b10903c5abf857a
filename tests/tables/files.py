"""Files made in memory, and the numbers that a model would see in them."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from chowline import TrainingSpec, read_table, train
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.inputs import as_rows


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def as_csv(columns, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([columns, *zip(*columns.values(), strict=True)])
    return out.getvalue().encode()


def as_parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def as_workbook(fill):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            fill(book)

    return written(write)


def cells_of(table):
    return table.frame().to_dict(as_series=False)


def trained(data, **settings):
    """Quickly, since these tests are about reading."""
    spec = TrainingSpec(**{"target": "y", "hypothesis": "linear", "filter": False} | settings)
    return train(read_table(data), spec)


class Column:
    """One column of a CSV file as a model learns to read it."""

    def __init__(self, cells, kind=None):
        table = read_table(as_csv({"a": cells, "b": range(len(cells))}), header=True)
        self.info, self.warnings = table.info.columns[0], table.info.warnings
        rows = FrameRows(table.cells, table.info.rows, table.info.decimal)
        self.encoder, x = fit_encoder(rows, {"a": kind or self.info.type}, TrainingSpec(target=""), Notes(strict=False))
        self.values = x.dense[:, 0] if x.dense.shape[1] else None

    def read(self, cells):
        """The first encoded column and the warnings, which must be the same for JSON cells and for a file's."""
        found = []
        for source in ([{"a": cell} for cell in cells], as_csv({"a": cells})):
            (x,) = self.encoder.encode(as_rows(source), notes := Notes(strict=True))
            found.append((x.dense[:, 0], notes.warnings))
        np.testing.assert_array_equal(found[0][0], found[1][0])
        assert found[0][1] == found[1][1]
        return found[0][0].tolist(), found[0][1]
