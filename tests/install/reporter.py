"""Takes the place of aa_ma.cli.main in a small plugin, and reports what the launcher gave it."""

import json
import os
import sys


def main() -> int:
    import mdurl

    if sys.argv[-2:-1] == ["--exit"]:
        sys.exit(int(sys.argv[-1]))
    report = {
        "args": sys.argv[1:],
        "stdin": sys.stdin.read(),
        "cwd": os.getcwd(),
        "environ": dict(os.environ),
        "python": sys.executable,
        "path": sys.path,
        "source": __file__,
        "dependency": mdurl.__file__,
    }
    print(json.dumps(report, ensure_ascii=False))
    return 0
