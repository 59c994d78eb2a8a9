"""The routes that take files."""
