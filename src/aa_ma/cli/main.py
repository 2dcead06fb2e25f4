import sys


def main() -> int:
    # Hooks start far more often than verbs, and most have nothing to do: import late.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from aa_ma.hooks import dispatch

        return dispatch.main(sys.argv[2:])
    from aa_ma.cli import app

    return app.run(sys.argv[1:])
