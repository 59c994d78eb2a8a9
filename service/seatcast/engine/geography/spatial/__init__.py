"""Mitra's spatial models: seats from vote totals alone, and their fits to a real result."""
