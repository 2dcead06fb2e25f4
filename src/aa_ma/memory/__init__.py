"""Knowledge that outlives a task: capture, journal, consolidate, notes, disclose. See `api`."""
