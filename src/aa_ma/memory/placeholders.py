"""The reference notes that `init` makes, as they read until someone writes them."""

_PURPOSES = {
    "Architecture": "the parts of the system, what each is for, and how data flows between them",
    "Conventions": "naming, layout and style that the code follows and no linter enforces",
    "Build commands": "the exact commands that install, build, run and lint",
    "Testing": "how to run all tests and one test, and what a new test should look like",
    "Lessons": "mistakes that were made here, and how to avoid each",
}
BODIES = {title: f"Not written yet. This note is for {use}." for title, use in _PURPOSES.items()}
