"""Jobs that predict, screen or clean a stored dataset. Each part is a delivery of its own, and so is joining them."""
