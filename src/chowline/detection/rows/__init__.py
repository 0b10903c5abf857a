"""Faults that whole rows share: copies, backdoors, bad sources and leaks."""
