"""How reading and auditing grow with ten times the rows, and with ten times the columns.

    python -m benchmarks.cell_growth

Each table is measured in a process of its own, so that the peak of memory is its own. It needs Linux.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl

import chowline

SHAPES = [(10_000, 10), (100_000, 10), (10_000, 100)]
ANSWERS = np.array(["Go", "Java", "SQL", "C", "C++", "Rust", "Ruby", "Perl", "Lisp", "Ada"])


def quantities(rng, rows, at):
    """Nearly every cell differs, and one in 20 is a range."""
    numbers = pl.Series(rng.normal(500, 80, rows).round(3)).cast(pl.String)
    suffixes = rng.choice([" kg", " kgs", " lb", "-999 kg"], rows, p=[0.6, 0.25, 0.1, 0.05])
    return numbers + pl.Series(suffixes)


def answers(rng, rows, at):
    return pl.Series(rng.choice(ANSWERS, (rows, 4))).arr.to_list().list.unique(maintain_order=True).list.join(";")


def keys(rng, rows, at):
    """Each odd column is settled by the one before it, but for one row in 500."""
    codes = np.random.default_rng(at // 2).integers(0, 200, rows)
    if at % 2:
        codes = np.where(rng.random(rows) < 0.002, rng.integers(0, 50, rows), codes // 4)
    return "K" + pl.Series(codes).cast(pl.String)


def as_file(draw, rows, columns):
    rng = np.random.default_rng(1000)
    return pl.DataFrame({f"c{at}": draw(rng, rows, at) for at in range(columns)}).write_csv().encode()


def measure(draw, rows, columns):
    """CPU seconds to read and to audit, and the megabytes that they add to the peak."""
    chowline.audit(as_file(draw, 300, 2))  # so that no import is counted
    data = as_file(draw, rows, columns)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    table = chowline.read_table(data)
    read = time.process_time()
    chowline.audit(table)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return read - start, time.process_time() - read, added / 1024


def main():
    print("| Cells | Rows × columns | Reading, s | Audit, s | Memory, MB |\n| --- | --- | --- | --- | --- |")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for draw in (quantities, answers, keys):
            for rows, columns in SHAPES:
                read, audit, memory = pool.submit(measure, draw, rows, columns).result()
                print(
                    f"| {draw.__name__} | {rows:,} × {columns} | {read:.2f} | {audit:.2f} | {memory:.0f} |", flush=True
                )


if __name__ == "__main__":
    main()
