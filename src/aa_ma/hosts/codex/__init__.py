"""Codex: its transcripts, patches, settings and headless mode."""
