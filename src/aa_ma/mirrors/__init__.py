"""Mirrors of tasks and project notes in outside services. The files stay authoritative."""
