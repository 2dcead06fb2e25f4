"""Flags that several verbs share, so that they are spelled alike."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _MutuallyExclusiveGroup
from pathlib import Path
from typing import TYPE_CHECKING

from aa_ma.system import text
from aa_ma.system.errors import AaMaError

if TYPE_CHECKING:
    from aa_ma.tasks.commit import CommitOptions


def task(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task", metavar="NAME", help="default: this session's task, else the only active one"
    )


def task_argument(parser: ArgumentParser) -> None:
    """For a verb whose object is the task: read `args.name or args.task`."""
    parser.add_argument("name", metavar="TASK", nargs="?", help="the same as --task")
    task(parser)


def item(parser: ArgumentParser, *, optional: bool = False) -> None:
    """For `find.item`."""
    meaning = "a step or milestone; `M3.5` or `step-3.5` where both have the id"
    parser.add_argument("item", metavar="ID", nargs="?" if optional else None, help=meaning)


def answer(parser: ArgumentParser) -> None:
    parser.add_argument("--answer", metavar="TEXT", type=words, help="what the user said")


def token(parser: ArgumentParser) -> None:
    parser.add_argument("--token", metavar="TOKEN", default="", help="of your claim on the step")


def remote(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--remote",
        metavar="NAME",
        nargs="?",
        const="origin",
        default="",
        help="on this git remote too (default: origin), for other machines",
    )


def text_or_file(parser: ArgumentParser, *, required: bool = True) -> _MutuallyExclusiveGroup:
    """Read `args.text or args.file`."""
    either = parser.add_mutually_exclusive_group(required=required)
    either.add_argument("text", metavar="TEXT", nargs="?", type=words, help="the text itself")
    either.add_argument("--file", metavar="FILE", type=file_words, help="take a long TEXT from it")
    return either


def commit(parser: ArgumentParser) -> None:
    """For every verb that commits: read `commit_options(args)`."""
    parser.add_argument("--message", metavar="TEXT", type=words, help="the commit's subject")
    parser.add_argument(
        "--trailer",
        metavar='"KEY: VALUE"',
        type=_trailer,
        action="append",
        help="such as Co-Authored-By; repeatable",
    )
    parser.add_argument("--no-commit", action="store_true", help="change the files only")


def commit_contents(parser: ArgumentParser) -> None:
    """For a verb that commits code too."""
    parser.add_argument(
        "--stage", metavar="PATH", nargs="+", action="extend", help="commit these paths too"
    )
    parser.add_argument(
        "--only", action="store_true", help="leave whatever else is staged out of the commit"
    )
    parser.add_argument(
        "--tests-changed",
        metavar="REASON",
        type=words,
        help="why existing tests had to be weakened or rewritten; reviewers see it",
    )
    commit(parser)


def commit_options(args: Namespace) -> "CommitOptions | None":
    from aa_ma.tasks.commit import CommitOptions

    if args.no_commit and os.environ.get("AA_MA_RUN"):
        raise AaMaError("a run commits each step", "leave out --no-commit", "refused")
    if args.no_commit:
        return None
    # In an unattended run, what is staged is the user's.
    only = getattr(args, "only", False) or bool(os.environ.get("AA_MA_RUN"))
    trailers = list(dict.fromkeys(args.trailer or ()))
    return CommitOptions(args.message or "", trailers, getattr(args, "stage", None) or (), only)


def _trailer(value: str) -> str:
    match = re.fullmatch(r"([A-Za-z][A-Za-z0-9-]*) *[:=] *(\S.*)", text.printable(value).strip())
    if not match:
        raise ArgumentTypeError('write it on one line, as "Key: value"')
    if match[1].upper().startswith("AA-MA-"):
        raise ArgumentTypeError("aa-ma writes the AA-MA trailers itself")
    return f"{match[1]}: {match[2]}"


def json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def dry_run(parser: ArgumentParser, what: str) -> None:
    """`what` is what the verb does instead, such as "show the milestones"."""
    parser.add_argument("--dry-run", action="store_true", help=f"{what}; change nothing")


def reason(parser: ArgumentParser) -> None:
    parser.add_argument("--reason", metavar="TEXT", type=words, required=True, help="why")


def limit(parser: ArgumentParser, what: str, default: int) -> None:
    meaning = f"{what}; default: {default}"
    parser.add_argument("--limit", metavar="N", type=_count, default=default, help=meaning)


def _count(value: str) -> int:
    if not (value.isdecimal() and len(value) < 7 and 0 < int(value) <= 100_000):
        raise ArgumentTypeError("give a number from 1 to 100000")
    return int(value)


def words(value: str) -> str:
    """An argument type: text that is not blank."""
    if not text.printable(value).strip():
        raise ArgumentTypeError("it is empty")
    return value


def file_words(path: str) -> str:
    """An argument type: the text of a file, for what is too long for a flag."""
    try:
        return words(text.read_text(Path(path)))
    except (OSError, AaMaError) as error:
        raise ArgumentTypeError(str(error)) from None
