"""A forecast's draws and tables, as JSON, CSV and Parquet."""
