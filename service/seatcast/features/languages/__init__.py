"""Adding a language to the pages."""
