"""Multilevel regression and post-stratification, as a swing from the previous result."""
