"""Geographies: vote shares in, votes by district out."""
