"""List every step whose dependencies are met, and who holds it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.work import claims, readiness

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    readiness.require_open(task)
    steps, held = readiness.ready_steps(task), claims.by_step(task)
    if args.json:
        rows = [
            {"id": s.id, "title": s.title, "mode": s.mode, "claimed": s.id in held} for s in steps
        ]
        return output.say_json({"task": task.name, "steps": rows})
    for step in steps:
        claim = f" ({held[step.id]})" if step.id in held else ""
        output.say(f"{step.id} {step.mode}: {shorten(step.title, 100)}{claim}")
    if not steps:
        output.say("No step is ready; `aa-ma next` says why.")
