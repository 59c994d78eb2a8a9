"""An election's stored tables, such as its survey, frame and results."""
