"""Frame builds, and the representativeness of a survey."""
