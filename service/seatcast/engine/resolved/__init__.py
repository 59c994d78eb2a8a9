"""The election and its evidence as the stages see them, and the stages' contract."""
