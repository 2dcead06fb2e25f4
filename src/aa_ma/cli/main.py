"""The `aa-ma` entry point."""

import gc
import sys


def main() -> int:
    # A call is short and leaves little garbage, so frequent collections only cost time.
    gc.set_threshold(50_000)
    try:
        return _run()
    finally:
        gc.freeze()  # skips the last collection, at exit


def _run() -> int:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        return answer_hook(sys.argv[2:])
    from aa_ma.cli import app

    return app.run(sys.argv[1:])


def answer_hook(only: list[str]) -> int:
    """Always 0: a hook that fails must not block the session."""
    # Hooks start far more often than verbs, and most have nothing to do: import late.
    from aa_ma.hosts.hooks import payload

    handlers, given = payload.read(only)
    if handlers:
        from aa_ma.hosts.hooks import event

        event.run(handlers, given)
    return 0
