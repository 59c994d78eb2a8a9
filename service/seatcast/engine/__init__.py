"""Computation only: opinion, geography, rules and outcomes, with no web or database code."""
