"""Figures for the retro and impact-analysis skills, from local history and task logs."""
