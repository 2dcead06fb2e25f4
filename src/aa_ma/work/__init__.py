"""Doing a task's work: what is next, steps, closing, claims, pausing and archiving."""
