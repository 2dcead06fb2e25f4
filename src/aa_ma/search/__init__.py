"""Ranked passages from tasks and notes. `finding.search` is the way in."""
