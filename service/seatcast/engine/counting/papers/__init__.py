"""Exact counts in rounds: real ranked papers, and two ballots."""
