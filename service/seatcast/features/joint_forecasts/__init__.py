"""Several elections in the same simulated worlds."""
