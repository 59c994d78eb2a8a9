"""What users can do, a folder each: `routes.py`, and as needed `rows.py`, `store.py`, `work.py` and `commands.py`."""
