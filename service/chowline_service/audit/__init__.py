"""Findings as a page, and the plots that it shares with the console."""
