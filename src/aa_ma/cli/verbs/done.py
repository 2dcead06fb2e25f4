"""Finish a step: run its checks, record it in four files, commit, say what is next."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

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
    parser.add_argument(
        "--supersedes",
        metavar="FACT",
        type=options.words,
        action="append",
        help="a fact that is no longer true: its id, or words only it holds; repeatable",
    )
    options.answer(parser)
    options.commit_contents(parser)
    options.token(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    work = steps.Work(
        result=args.result,
        facts=list(dict.fromkeys(args.fact or ())),
        decisions=list(dict.fromkeys(args.decision or ())),
        supersedes=args.supersedes or (),
        answer=args.answer or "",
        token=args.token,
        tests_changed=args.tests_changed or "",
    )
    recorded = steps.done(task, args.step, work, commit=options.commit_options(args))
    progress.report(task, recorded, as_json=args.json)
