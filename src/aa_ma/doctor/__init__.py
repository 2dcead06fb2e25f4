"""Self-diagnosis: each check gives findings, and each finding its fix."""
