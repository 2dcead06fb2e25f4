"""Doing the work of a task: what is next, steps, checks, gates, the archive."""
