"""An example to start with: a made-up table with known faults, taken through the running service."""
