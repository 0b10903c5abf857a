"""From an encoded matrix and its labels to a predictor and a verdict on each row."""
