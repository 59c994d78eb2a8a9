"""Turnout and vote forests, post-stratified to a frame (Cerina and Duch, 2021)."""
