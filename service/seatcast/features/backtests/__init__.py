"""Replaying past elections, and refitting settings to them."""
