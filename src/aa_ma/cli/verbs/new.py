"""Make a task from one Markdown draft."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, progress
from aa_ma.planning import lint, plan, reviews
from aa_ma.planning.draft import Draft
from aa_ma.system import text
from aa_ma.system.project import Project
from aa_ma.tasks import create
from aa_ma.tasks.task import Task

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="such as add-login")
    parser.add_argument("--from", dest="draft", metavar="DRAFT.md", required=True, help="the plan")
    options.no_commit(parser)


def run(project: Project, args: Namespace) -> None:
    create.require_free_name(project, args.name)
    draft = Draft(text.read_text(Path(args.draft)), args.draft)
    new = draft.to_task(args.name)
    faults = len(lint.faults(project, plan.of_draft(draft)))
    task = create.create(project, new, commit=not args.no_commit)
    progress.say(task, _summary(task, faults))


def _summary(task: Task, faults: int) -> str:
    lines = [f"Created {task.project.relative(task.folder)}."]
    if faults:
        lines.append(f"`aa-ma lint` finds {faults} problem(s) in the plan; they block nothing.")
    if waiting := reviews.flagged(task):
        lines.append(f"Complexity 80 or more, so a review comes first: {', '.join(waiting)}.")
    commands = [f"  {label}: {c.command}" for label, found in task.checks.items() for c in found]
    if commands:
        lines += ["`done` and `close` will run these checks:", *commands]
    lines.append('To run unattended, the user adds "Bash(aa-ma *)" to permissions.allow.')
    return "\n".join(lines)
