"""Replaying past elections, and refitting the trend model to them."""
