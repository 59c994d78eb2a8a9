"""Backup, restore and pruning."""
