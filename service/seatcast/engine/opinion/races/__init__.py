"""The `races` model: polls of the nation and of each race, around a prior for each."""
