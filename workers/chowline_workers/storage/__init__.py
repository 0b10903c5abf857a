"""Datasets, jobs and models, kept in a directory or a bucket. All that must last is here, and none of it in Redis."""
