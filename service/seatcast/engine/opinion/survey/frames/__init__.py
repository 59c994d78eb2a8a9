"""Stratification frames: building one from samples and margins, and holding a survey against one."""
