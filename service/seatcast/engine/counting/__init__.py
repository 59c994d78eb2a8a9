"""Electoral rules: votes in, seats out."""
