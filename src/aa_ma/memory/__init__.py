"""Knowledge that outlives a task: the journal queues captures, and learning makes them notes."""
