"""Errors, paths, settings, locked writes and git: nothing here knows what a task is."""
