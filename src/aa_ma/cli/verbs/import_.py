"""Make a task from another tool's plan, or from any Markdown plan."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output, progress
from aa_ma.importing.convert import Imported, convert
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import create
from aa_ma.tasks.create import NewStep
from aa_ma.tasks.model import COMPLETE

GROUP = "plan"
_MAX_NOTES = 12


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the plan, or its folder")
    parser.add_argument("--name", metavar="NAME", help="default: from the plan's title")
    parser.add_argument(
        "--mode",
        type=str.upper,
        choices=("AFK", "HITL"),
        default="AFK",
        help="of the steps (default: AFK); HITL asks the user before each",
    )
    options.dry_run(parser, "show the milestones")
    options.commit(parser)


def run(project: Project, args: Namespace) -> None:
    imported = convert(project, Path(args.file), args.name, args.mode)
    new = imported.task
    if args.dry_run:
        create.require_free_name(project, new.name)
        rows = (f"  {m.id} {shorten(m.title, 70)}: {_tally(m.steps)}" for m in new.milestones)
        output.say(
            f"Would create {new.name} {_summary(imported)}", *rows, _notes(imported.notes, None)
        )
        return
    task = create.create(project, new, commit=options.commit_options(args))
    made = f"Created {project.relative(task.folder)} {_summary(imported)}"
    progress.say(task, "\n".join(filter(None, [made, _notes(imported.notes, _MAX_NOTES)])))


def _tally(steps: list[NewStep]) -> str:
    return f"{sum(step.status == COMPLETE for step in steps)}/{len(steps)} steps finished"


def _summary(imported: Imported) -> str:
    new = imported.task
    steps = [step for milestone in new.milestones for step in milestone.steps]
    article = "an" if imported.format[0].lower() in "aeiou" else "a"
    return (
        f"from {article} {imported.format} plan: {len(new.milestones)} milestone(s), "
        f"{_tally(steps)}, {len(new.decisions)} decision(s), {len(new.facts)} fact(s), no checks."
    )


def _notes(notes: list[str], limit: int | None) -> str:
    left = len(notes) - len(notes[:limit])
    more = [f"and {left} more, in the context log"] if left else []
    return "\n  ".join(["To look at:", *notes[:limit], *more]) if notes else ""
