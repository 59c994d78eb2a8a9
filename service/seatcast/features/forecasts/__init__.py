"""Requesting, making and reading forecasts."""
