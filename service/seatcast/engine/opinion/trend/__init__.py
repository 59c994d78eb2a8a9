"""Polls pooled into a daily trend, and projected to election day."""
