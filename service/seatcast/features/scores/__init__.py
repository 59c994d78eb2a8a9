"""Scoring a forecast against the result."""
