"""How one cell is read as a number, a date, a level, a vector or words."""
