import gc
import sys


def main() -> int:
    # A call is short and leaves little garbage, so looking for it often only costs time.
    gc.set_threshold(50_000)
    try:
        return _run()
    finally:
        gc.freeze()  # or Python goes through every object once more as it exits


def _run() -> int:
    # Hooks start far more often than verbs, and most have nothing to do: import late.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from aa_ma.hooks import dispatch

        return dispatch.main(sys.argv[2:])
    from aa_ma.cli import app

    return app.run(sys.argv[1:])
