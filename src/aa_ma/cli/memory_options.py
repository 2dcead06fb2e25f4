"""Flags that the verbs for notes share."""

from argparse import ArgumentParser, _MutuallyExclusiveGroup

from aa_ma.cli import options


def store(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--org", metavar="NAME", default="", help="that organisation's notes")
    either.add_argument("--personal", action="store_true", help="your own, in every project")


def proposal(parser: ArgumentParser) -> _MutuallyExclusiveGroup:
    """`--prompt` and `--file`, which let the session's own model write the proposal."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--prompt", action="store_true", help="print the prompt; call no model")
    either.add_argument(
        "--file", metavar="FILE", type=options.file_words, help="apply this proposal; call no model"
    )
    return either
