"""An editor's shifts, and outside estimates such as an MRP or an exit poll."""
