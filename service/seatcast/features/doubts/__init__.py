"""Results and polls that are held back from forecasts, as they may be slips."""
