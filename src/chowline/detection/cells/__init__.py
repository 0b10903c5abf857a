"""Cells that are wrong: far out of range, in another unit, a code for missing, swapped or misspelt."""
