"""How good the models and the flags are, on public tables that pip can install."""
