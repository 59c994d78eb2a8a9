"""The exact count, and the rules that it knows."""
