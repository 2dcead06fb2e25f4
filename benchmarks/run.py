"""Measures aa-ma and prints the tables of docs/benchmarks.md. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from harness import SHARED, Bench

PARTS = ("speed", "scale", "resume", "search")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default all")
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"no part named {unknown[0]}")
    if not SHARED.is_dir():
        parser.exit(1, f"The real tasks are missing: there is no {SHARED}\n")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        results = [import_module(part).measure(bench) for part in parts]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
