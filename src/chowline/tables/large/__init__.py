"""Tables that are too large for memory: read in parts, typed a column at a time, and stored in parts."""
