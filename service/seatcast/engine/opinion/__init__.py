"""Opinion models: evidence in, draws of vote shares out."""
