"""What a fit tells its user: findings, the row report, metrics, charts and the cleaned table."""
