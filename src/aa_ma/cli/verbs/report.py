"""Write one HTML page, to read offline, with every task's graph, evidence and history."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import output, selection
from aa_ma.reports import page
from aa_ma.system.project import Project

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    selection.configure(parser, always_all=True)
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: .aa-ma/report.html")


def run(project: Project, args: Namespace) -> None:
    tasks = selection.read(args).tasks(project)
    path = project.output_path(args.out or project.make_local() / "report.html")
    page.write(project, tasks, path)
    output.say(f"Wrote {path}")
