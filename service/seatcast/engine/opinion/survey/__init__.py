"""From uploaded surveys and frames to coded arrays, and from a model's cells back to an opinion."""
