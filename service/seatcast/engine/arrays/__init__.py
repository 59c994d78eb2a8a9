"""Ragged tables, sampling, reductions and devices: what knows nothing of elections."""
