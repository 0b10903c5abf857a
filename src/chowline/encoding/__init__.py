"""Raw rows in, the learners' matrix and target out."""
