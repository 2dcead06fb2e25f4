"""Ranked passages from tasks and notes. The entry point is `results.search`."""
