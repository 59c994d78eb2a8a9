"""Replaying past elections, to score a model and a geography and to refit their settings."""
