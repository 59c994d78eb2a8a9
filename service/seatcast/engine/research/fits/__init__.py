"""Fitting the spatial models to a real result, by simulation."""
