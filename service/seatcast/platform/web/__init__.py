"""What every route shares: errors, access, bodies and responses."""
