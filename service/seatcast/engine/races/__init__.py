"""Elections that are a set of two-sided races: what the `races` model and geography share."""
