"""Show what refers to a file, what changes with it, and which tasks touched it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.reports import git_figures, impact
from aa_ma.system.project import Project

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", type=options.words, help="a file or folder"
    )
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    impacts = [impact.of(project, path) for path in dict.fromkeys(args.paths)]
    caveats = list(filter(None, [git_figures.caveat(project)]))
    if args.json:
        output.say_json({"paths": list(map(impact.as_json, impacts)), "caveats": caveats})
    else:
        output.say(*map(impact.as_text, impacts), *caveats)
