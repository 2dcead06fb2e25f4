"""Put text, or another tool's conversation, in the journal. It calls no model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from threading import Thread

from aa_ma.cli import options, output
from aa_ma.hosts import transcripts
from aa_ma.hosts.hooks import payload
from aa_ma.memory.journal import capture
from aa_ma.system import files, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project, find_project
from aa_ma.tasks import find

GROUP = "remember"
_CURSOR_SECONDS = 3


def configure(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "text", metavar="TEXT", nargs="?", type=options.words, help="default: standard input"
    )
    either.add_argument("--file", metavar="FILE", type=Path, help="take a long TEXT from it")
    either.add_argument("--archived", action="store_true", help="every archived task, oldest first")
    parser.add_argument(
        "--from",
        dest="harness",
        choices=list(transcripts.ADAPTERS),
        help="TEXT is this tool's hook payload, and FILE its transcript",
    )


def _standard_input(harness: str | None) -> str:
    if not sys.stdin or sys.stdin.isatty():
        return ""
    data = _payload(harness) if harness else sys.stdin.buffer.read(files.MAX_BYTES + 1)
    if len(data) > files.MAX_BYTES:
        raise AaMaError("the input is over the limit of 16 MB", "capture the parts that matter")
    return text.decode(data, "the input")


def _payload(harness: str) -> bytes:
    """Cursor may send nothing and still leave the stream open. Amp's export may be slow to come."""
    data = bytearray()
    reader = Thread(
        target=lambda: data.extend(payload.standard_input(files.MAX_BYTES)), daemon=True
    )
    reader.start()
    reader.join(_CURSOR_SECONDS if harness == "cursor" else None)
    return bytes(data)


def run(project: Project, args: Namespace) -> None:
    if args.archived:
        return _archived(project)
    if args.harness and args.file:
        return _say(capture.session(project, transcripts.from_file(args.harness, args.file)))
    words = text.read_text(args.file) if args.file else args.text or _standard_input(args.harness)
    if not words.strip():
        raise AaMaError("there is nothing to capture", "give TEXT, or --file FILE")
    if not args.harness:
        return _say(*capture.text(project, words))
    # A hook's caller reads standard output as an answer, so nothing is printed.
    session = transcripts.from_payload(args.harness, words)
    capture.hooked(find_project(Path(session.cwd)) if session.cwd else project, session)


def _archived(project: Project) -> None:
    tasks = [task for task in find.all_tasks(project) if task.archived]
    if not tasks:
        raise AaMaError("no task is archived", "see `aa-ma status --all`")
    _say(*capture.whole_tasks(tasks, output.warn))


def _say(*ids: str) -> None:
    output.say(f"Captured {', '.join(ids)}." if any(ids) else "The journal has had this already.")
