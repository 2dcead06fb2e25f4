"""Check the runtime, hooks, settings, tasks and notes, and give the fix for each problem."""

import platform
from argparse import ArgumentParser, Namespace

from aa_ma import __version__, doctor
from aa_ma.cli import options, output
from aa_ma.system.project import Project

GROUP = "maintain"
_SHOWN = 20  # in each area


def configure(parser: ArgumentParser) -> None:
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    areas = doctor.findings(project)
    rows = [{"area": area, **f._asdict()} for area, found in areas.items() for f in found]
    if args.json:
        output.say_json({"findings": rows})
    else:
        output.say(f"aa-ma {__version__} on Python {platform.python_version()}, in {project.root}")
        for area, found in areas.items():
            output.say("" if found else f"{area}: ok")
            for problem, fix, advice in found[:_SHOWN]:
                output.say(f"{area}: {'advice' if advice else 'PROBLEM'}: {problem}\n  Fix: {fix}")
            if len(found) > _SHOWN:
                output.say(f"{area}: {len(found) - _SHOWN} more (`aa-ma doctor --json`)")
    return int(any(not row["advice"] for row in rows))
