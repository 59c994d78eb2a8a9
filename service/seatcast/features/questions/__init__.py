"""Questions put to a forecast, and what changed between two."""
