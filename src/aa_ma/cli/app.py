"""Runs one verb, and turns every failure into a message and an exit code."""

import io
import os
import sys

from aa_ma import __version__
from aa_ma.cli import catalog, output
from aa_ma.hosts import environment
from aa_ma.memory import storage
from aa_ma.system import session, transaction
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import find_project

# They would let one step's agent get round a review, or keep a run going for ever.
_NOT_IN_A_RUN = ("close", "reopen", "rollback", "archive", "abandon", "pause", "resume")


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _dispatch([_as_utf8(word) for word in argv])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        _report(error, argv)
        return 1
    finally:
        while transaction.notices:
            output.warn(transaction.notices.pop(0))


def _as_utf8(word: str) -> str:
    """An ASCII locale leaves UTF-8 arguments undecoded."""
    try:
        return word.encode("utf-8", "surrogateescape").decode()
    except UnicodeError:
        return word


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "help"):
        output.say(catalog.overview())
        return 0 if argv else 2
    if argv[0] == "--version":
        output.say(f"aa-ma {__version__}")
        return 0
    if argv[0] not in catalog.modules():
        output.warn(f"aa-ma: unknown verb {argv[0]!r}\nFix: see `aa-ma --help`")
        return 2
    args = catalog.parser(argv[0]).parse_args(argv[1:])
    session.current = environment.read_session()
    if argv[0] in _NOT_IN_A_RUN and session.run_task():
        cause = f"`aa-ma {argv[0]}` is for the user or the runner, not for an agent of a run"
        raise AaMaError(cause, "finish your step with `aa-ma done` or `aa-ma block`, and stop")
    project = find_project()
    transaction.recover(project)
    storage.recover(project)  # notes have transactions of their own
    code = catalog.load(argv[0]).run(project, args)
    sys.stdout.flush()
    return int(code or 0)


def _report(error: Exception, argv: list[str]) -> None:
    if isinstance(error, AaMaError):
        refusal = error
    elif isinstance(error, OSError):
        refusal = from_os_error(error)
    else:
        from aa_ma.system import error_log

        error_log.record(f"aa-ma {argv[0]}", error)
        cause = f"internal error: {type(error).__name__}: {error}"
        refusal = AaMaError(cause, f"report it, with the details in {error_log.path()}", "internal")
    if refusal.code == "read_only" and session.current.other_host == environment.CODEX:
        from aa_ma.hosts.codex import settings

        refusal = settings.with_sandbox_fix(refusal, find_project())
    output.warn(f"aa-ma: {refusal}")
    if "--json" in argv:
        output.say_json({"error": refusal.cause, "fix": refusal.fix, "code": refusal.code})
