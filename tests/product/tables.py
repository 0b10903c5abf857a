"""Tables with known faults."""

import polars as pl

from tests.harness import small_table

BROKEN, FLIPPED = 3, [10, 21]
# Each of these would act if it were taken for markup, a formula, a terminal's code or a shell's words.
COLUMN = "<img src=x onerror=alert(1)>"
TARGET = "<b>it's</b> $(touch ran)"
YES, NO = "=1+1 <script>alert(2)</script>", "no\x1b[2J\x9b '\"`touch ran`"
CELL = "</dd><i onclick=alert(3)>'; touch ran; '"


def damaged(rows=200):
    """`small_table` with a broken cell and two wrong labels."""
    table = pl.read_csv(small_table(rows).encode())
    for row in FLIPPED:
        table[row, "a"] = table[row, "b"] + (-2.5 if table[row, "label"] == "yes" else 2.5)
    table[BROKEN, "a"] = 9999.0
    return table


def unruly(rows=200):
    """`damaged`, with text that must stay text."""
    return (
        damaged(rows)
        .with_columns(pl.col("label").replace({"yes": YES, "no": NO}), pl.col("colour").replace({"red": CELL}))
        .with_columns(__proto__=pl.lit(CELL) + (pl.int_range(pl.len()) % 3).cast(pl.String))
        .rename({"a": COLUMN, "label": TARGET})
    )
