"""Forecasts under rules that transfer votes: instant runoff, STV and two rounds."""
