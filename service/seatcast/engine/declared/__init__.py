"""What users send: the election, its rule and its polls."""
