"""What a stored model does with new rows."""
