"""From a draft to a task, and what a plan must pass before work on it goes on."""
