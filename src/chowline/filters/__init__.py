"""Tests that tell bad rows from good ones."""
