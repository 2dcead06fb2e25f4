"""Durable knowledge: one Markdown file a note, and the blocks that show notes to an agent."""
