"""One module per verb, named for it (a trailing `_` is dropped).

Each has a one-line docstring, `GROUP`, `configure(parser)` and `run(project, args)`, which
returns an exit code or None.
"""
