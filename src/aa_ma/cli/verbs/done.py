"""Finish a step: run its checks, record it in four files, commit, say what is next."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.execution import steps
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    result = parser.add_mutually_exclusive_group(required=True)
    result.add_argument("--result", metavar="TEXT", type=options.words, help="what was done")
    result.add_argument(
        "--result-file", dest="result", metavar="FILE", type=options.file_words, help="a long one"
    )
    for flag, what in (("--fact", "a fact that later steps need"), ("--decision", "what and why")):
        parser.add_argument(
            flag, metavar="TEXT", type=options.words, action="append", help=f"{what}; repeatable"
        )
    options.answer(parser)
    options.commit_contents(parser)
    options.token(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    work = steps.Work(
        result=args.result,
        facts=list(dict.fromkeys(args.fact or ())),
        decisions=list(dict.fromkeys(args.decision or ())),
        stage=args.stage or (),
        answer=args.answer or "",
        subject=args.message or "",
        token=args.token,
    )
    progress.say(task, steps.done(task, args.step, work, commit=not args.no_commit))
