"""Choosing among hypotheses: splits, cross-validation and stacking."""
