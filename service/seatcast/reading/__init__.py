"""Uploaded files as clean tables, and those as polls, districts and survey data."""
