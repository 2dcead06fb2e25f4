"""Take a step, so that no other session or work tree does."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import claims

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP", nargs="?", help="default: the first that is free")
    parser.add_argument("--token", metavar="TOKEN", default="", help="renew the claim that has it")
    options.remote(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    claim = claims.claim(task, args.step, token=args.token, remote=args.remote)
    if args.json:
        output.say_json({"task": claim.task, "step": claim.step, "token": claim.token})
    else:
        output.say(f"Step {claim.step} is {claim}. Pass --token {claim.token} to `done`.")
