"""Private copies of an election, to try its night on."""
