"""Compute a complexity score from five factors; with an ID, record it there."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from aa_ma.cli import options, output, progress
from aa_ma.planning import amend, complexity
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    options.item(parser, optional=True)
    for name, weight in complexity.WEIGHTS.items():
        meaning = f"0 to 100; {weight}%% of the score"
        parser.add_argument(f"--{name}", metavar="N", type=_rating, required=True, help=meaning)
    parser.add_argument(
        "--trigger",
        metavar="NAME",
        choices=complexity.TRIGGERS,
        action="append",
        help=f"lifts the score to 80: {', '.join(complexity.TRIGGERS)}",
    )
    options.commit(parser)
    options.task(parser)
    options.json(parser)


def _rating(value: str) -> int:
    if not (value.isdecimal() and int(value) <= 100):
        raise ArgumentTypeError("give a whole number from 0 to 100")
    return int(value)


def run(project: Project, args: Namespace) -> None:
    factors = {name: getattr(args, name) for name in complexity.WEIGHTS}
    rating = complexity.Rating(factors, args.trigger or [])
    level, advice = complexity.route(rating.score)
    said = f"Complexity: {rating}\n{level}: {advice}."
    task = find.select(project, args.task) if args.item else None
    if task:
        amend.record_score(task, args.item, rating, commit=options.commit_options(args))
    if args.json:
        output.say_json({"score": rating.score, "class": level, "triggers": rating.triggers})
    elif task:
        progress.say(task, said)
    else:
        output.say(said)
