"""Election night: the swing, given the results so far."""
