"""Outcomes: draws of seats in, odds and scores out."""
