"""Who changed an election, and undoing it."""
