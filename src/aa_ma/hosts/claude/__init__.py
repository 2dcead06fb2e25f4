"""Claude Code: its environment variables, transcripts and settings files."""
