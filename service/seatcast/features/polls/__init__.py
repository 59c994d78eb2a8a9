"""An election's stored polls."""
