"""Batches of raw rows in any container, behind the one interface that the encoder reads."""
