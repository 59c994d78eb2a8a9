"""The first votes of a mixed system."""
