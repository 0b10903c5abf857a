"""Hypothesis spaces: each module holds one kind of predictor and the way to fit it."""
