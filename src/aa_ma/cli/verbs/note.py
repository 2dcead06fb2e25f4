"""Add, list, read and change notes: knowledge that outlives a task."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from aa_ma.cli import memory_options, options, output
from aa_ma.memory.api import Memory
from aa_ma.memory.notes import catalog
from aa_ma.memory.notes.note import TIERS, Note
from aa_ma.system.project import Project
from aa_ma.system.text import shorten

GROUP = "remember"
_SHOWN = 100
_SCOPES = ("project", "module", "agent", "personal", "organisation")
_KEYS = ("id", "title", "tags", "scope", "owner", "status", "tier", "pinned", "updated", "sources")


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str, *, on_note: bool = True) -> ArgumentParser:
        made = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if on_note:
            made.add_argument("id", metavar="ID", help="the note's id, or its exact title")
        return made

    _configure_add(action("add", "add a note", on_note=False))
    _configure_list(action("list", "list notes, best first", on_note=False))
    options.json(action("read", "print a note, and count a use"))
    options.json(action("backlinks", "list the notes that link to it"))
    _configure_edit(action("edit", "change a note; with no change, record that it still holds"))
    _configure_supersede(action("supersede", "replace a note that is no longer true"))
    options.reason(action("retire", "take a note out of use; its file stays"))
    action("restore", "bring back a retired or superseded note")
    importer = action("import", "import an agent-memory store", on_note=False)
    importer.add_argument("path", metavar="PATH", type=Path, help="the store, or one journal file")
    options.dry_run(importer, "count what it would take in")


def _title(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--title", metavar="TEXT", default="", help="default: the text's first line"
    )


def _labels(parser: ArgumentParser) -> None:
    _title(parser)
    parser.add_argument("--tag", metavar="TAG", action="append", help="repeat it for each tag")
    parser.add_argument("--pin", action=BooleanOptionalAction, help="keep it hot")


def _configure_add(parser: ArgumentParser) -> None:
    options.text_or_file(parser)
    _labels(parser)
    parser.add_argument(
        "--module", metavar="FOLDER", default="", help="for that folder's CLAUDE.md"
    )
    parser.add_argument("--agent", metavar="NAME", default="", help="for that agent's file")
    memory_options.store(parser)
    options.json(parser)


def _configure_list(parser: ArgumentParser) -> None:
    parser.add_argument("--scope", choices=_SCOPES, help="only this scope")
    parser.add_argument("--tier", choices=TIERS, help="only this tier")
    parser.add_argument("--tag", metavar="TAG", help="only with this tag")
    parser.add_argument("--all", action="store_true", help="add superseded and retired notes")
    options.json(parser)


def _configure_edit(parser: ArgumentParser) -> None:
    options.text_or_file(parser, required=False)
    _labels(parser)


def _configure_supersede(parser: ArgumentParser) -> None:
    either = options.text_or_file(parser)
    either.add_argument("--by", metavar="ID", default="", help="a note that exists")
    _title(parser)


def run(project: Project, args: Namespace) -> None:
    memory = Memory(project.root)
    if args.action == "list":
        _list(project, [n for n in memory.notes(everything=args.all) if _wanted(n, args)], args)
        if left_out := len(catalog.load(project).problems):
            output.warn(f"Problems with note files: {left_out}. See `aa-ma doctor`.")
    elif args.action == "backlinks":
        _list(project, memory.backlinks(args.id), args)
    elif args.action == "read":
        _show(project, memory.read(args.id), args)
    elif args.action == "import":
        output.say(*memory.import_store(args.path, dry_run=args.dry_run))
    else:
        note = _change(memory, args)
        if args.action == "add" and args.json:
            return _show(project, note, args)
        output.say(*memory.report)


def _change(memory: Memory, args: Namespace) -> Note:
    if args.action == "retire":
        return memory.retire(args.id, args.reason)
    if args.action == "restore":
        return memory.restore(args.id)
    text = args.text or args.file or ""
    if args.action == "supersede":
        return memory.supersede(args.id, text, by=args.by, title=args.title)
    if args.action == "edit":
        return memory.edit(args.id, text, title=args.title, tags=args.tag, pinned=args.pin)
    place = {key: getattr(args, key) for key in ("module", "agent", "org", "personal")}
    return memory.add(text, title=args.title, tags=args.tag or (), pinned=bool(args.pin), **place)


def _wanted(note: Note, args: Namespace) -> bool:
    is_tagged = args.tag is None or args.tag in note.tags
    return is_tagged and args.scope in (None, note.scope) and args.tier in (None, note.tier)


def _as_json(project: Project, note: Note) -> dict[str, object]:
    more = {"superseded_by": note.superseded_by, "path": project.relative(Path(note.path))}
    return {key: getattr(note, key) for key in _KEYS} | more


def _line(note: Note) -> str:
    state = note.tier if note.live else f"{note.status} {' '.join(note.superseded_by)}".strip()
    scope = "" if note.scope == "project" else f"[{note.scope} {note.owner}".strip() + "]"
    state = state.replace(" ", " by ", 1)
    tags = (f"#{tag}" for tag in note.tags[:8])
    return " ".join(filter(None, [note.id, state, scope, shorten(note.title, 120), *tags]))


def _list(project: Project, notes: list[Note], args: Namespace) -> None:
    if args.json:
        return output.say_json({"notes": [_as_json(project, note) for note in notes]})
    output.say("\n".join(map(_line, notes[:_SHOWN])) or "No notes.")
    if len(notes) > _SHOWN:
        output.say(f"{len(notes) - _SHOWN} more: use --json, or `aa-ma search WORDS`.")


def _show(project: Project, note: Note, args: Namespace) -> None:
    if args.json:
        return output.say_json({"note": _as_json(project, note) | {"body": note.body}})
    origin = ", ".join([project.relative(Path(note.path)), note.updated, *note.sources[-3:]])
    output.say(_line(note), f"({origin})", note.body and f"\n{note.body}")
