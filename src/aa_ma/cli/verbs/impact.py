"""Show what refers to a file, what changes with it, and which tasks touched it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.insights import git_log, impact, impact_text
from aa_ma.system.project import Project

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", type=options.words, help="a file or folder"
    )
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    impacts = [impact.of(project, path) for path in dict.fromkeys(args.paths)]
    caveats = list(filter(None, [git_log.caveat(project)]))
    if args.json:
        output.say_json({"paths": list(map(impact_text.as_json, impacts)), "caveats": caveats})
    else:
        output.say(*map(impact_text.as_text, impacts), *caveats)
