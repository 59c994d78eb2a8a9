"""Fits of the spatial models, comparisons of them, and what-if sweeps."""
