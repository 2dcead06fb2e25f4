"""`aa-ma run`: a fresh agent for each step, judged by the task's files."""
