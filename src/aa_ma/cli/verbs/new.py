"""Make a task from one Markdown draft."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.planning import complexity, lint, plan
from aa_ma.planning.draft import Draft
from aa_ma.system import text
from aa_ma.system.project import Project
from aa_ma.tasks import create
from aa_ma.tasks.task import Task
from aa_ma.work import next_action

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="such as add-login")
    parser.add_argument("--from", dest="draft", metavar="DRAFT.md", required=True, help="the plan")
    options.commit(parser)


def run(project: Project, args: Namespace) -> None:
    create.require_free_name(project, args.name)
    draft = Draft(text.read_text(Path(args.draft)), args.draft)
    new = draft.to_task(args.name)
    faults = lint.faults(project, plan.of_draft(draft))
    task = create.create(project, new, commit=options.commit_options(args))
    # Whoever wrote the draft knows what its first step says.
    output.say(_summary(task, faults), f"Next → {next_action.headline(next_action.of(task))}")


def _summary(task: Task, faults: list[plan.Fault]) -> str:
    lines = [f"Created {task.project.relative(task.folder)}."]
    if faults:
        lines.append(f"Lint finds {len(faults)} problem(s) in the plan; they block nothing:")
        lines.append(lint.report(faults, limit=10))
    if waiting := complexity.flagged(task):
        lines.append(f"Complexity 80 or more, so a review comes first: {', '.join(waiting)}.")
    commands = [
        f"  {label}: {c.command.strip()}" for label, found in task.checks.items() for c in found
    ]
    if commands:
        lines += ["`done` and `close` will run these checks:", *commands]
    allow = 'adds "Bash(aa-ma *)" to permissions.allow for /execute-aa-ma-full'
    lines.append(f"To run unattended, the user types `aa-ma run` in a terminal, or {allow}.")
    return "\n".join(lines)
