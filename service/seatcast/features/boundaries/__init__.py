"""Moving an election's districts to new boundaries."""
