"""Text read for its meaning, by a pretrained sentence encoder."""
