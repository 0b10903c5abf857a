"""Wrong labels and planted groups, found by comparing the labels with held-out predictions."""
