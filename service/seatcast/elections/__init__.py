"""Stored elections."""
