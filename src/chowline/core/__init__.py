"""The records that the layers share, and the storing of their parts."""
