"""Training and predicting from a shell."""
