"""Carrying on after compaction, /clear or a crash: the brief, checkpoints and the handoff."""
