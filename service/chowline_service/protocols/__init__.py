"""Other servers' prediction protocols, as adapters on the one prediction path."""
