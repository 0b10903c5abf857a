"""A person's decisions: which of them stand, which rows they follow, and what they do to a table."""
