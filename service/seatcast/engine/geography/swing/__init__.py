"""Swing: district votes from the previous result and the forecast shares."""
