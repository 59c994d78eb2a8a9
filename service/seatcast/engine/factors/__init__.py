"""The one model of error, and how readings condition it."""
