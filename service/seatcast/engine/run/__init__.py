"""A forecast from end to end."""
