"""What rules do to cells. There are no statistics here: detectors only propose rules, and one step applies them."""
