"""Replaying past elections, to score the `trend` model and refit its settings."""
