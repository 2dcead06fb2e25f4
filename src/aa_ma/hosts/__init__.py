"""What is particular to an agent program: hooks, environment, transcripts and settings."""
