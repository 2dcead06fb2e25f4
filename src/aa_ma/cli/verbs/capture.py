"""Put text, or another tool's conversation, in the journal. It calls no model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.memory import capture, harnesses
from aa_ma.system import files, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project, find_project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "text", metavar="TEXT", nargs="?", type=options.words, help="default: standard input"
    )
    either.add_argument("--file", metavar="FILE", type=Path, help="take a long TEXT from it")
    parser.add_argument(
        "--from",
        dest="harness",
        choices=list(harnesses.ADAPTERS),
        help="TEXT is this tool's hook payload, and FILE its transcript",
    )


def _standard_input() -> str:
    data = (
        b"" if not sys.stdin or sys.stdin.isatty() else sys.stdin.buffer.read(files.MAX_BYTES + 1)
    )
    if len(data) > files.MAX_BYTES:
        raise AaMaError("the input is over the limit of 16 MB", "capture the parts that matter")
    return text.decode(data, "the input")


def run(project: Project, args: Namespace) -> None:
    if args.harness and args.file:
        return _say(capture.session(project, harnesses.from_file(args.harness, args.file)))
    words = text.read_text(args.file) if args.file else args.text or _standard_input()
    if not words.strip():
        raise AaMaError("there is nothing to capture", "give TEXT, or --file FILE")
    if not args.harness:
        return _say(*capture.text(project, words))
    # A hook's caller reads standard output as an answer, so nothing is printed.
    session = harnesses.from_payload(args.harness, words)
    capture.hooked(find_project(Path(session.cwd)) if session.cwd else project, session)


def _say(*ids: str) -> None:
    output.say(f"Captured {', '.join(ids)}." if any(ids) else "The journal has had this already.")
