"""The commit guard: `guard` checks a shell command before it runs, `review` its commits after."""
