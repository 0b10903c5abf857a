"""Robust training on tables that hold wrong labels, broken cells and planted rows."""
