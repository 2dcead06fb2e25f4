"""What the runner's adapters for agent programs have in common."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aa_ma.commits import shell
from aa_ma.hosts.agent import Denial, Failure, Limit, Request
from aa_ma.system.errors import AaMaError

M = TypeVar("M", bound=BaseModel)

NO_COST = "it reports no cost, so --max-tokens and the time caps apply"
_RULE = re.compile(r"Bash\((.+?)(:\*)?\)")
# A list, a pattern or a substitution in a rule would allow more than the one command.
_FITS_A_RULE = re.compile(r"[^()*?,;|&$`\\\n]+(?: \*)?")
_SUBJECTS = ("command", "file_path", "filePath", "url", "pattern", "description")


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    fix = "install it, or name another program with --agent or --command"
    raise AaMaError(f"`{name}` is not on PATH", fix)


def parsed(shape: type[M], lines: Iterable[str]) -> Iterator[M]:
    for line in lines:
        try:
            yield shape.model_validate_json(line)
        except ValidationError:  # it is in the log
            continue


def commands(request: Request) -> list[str]:
    """With those of `--allow 'Bash(…)'`, so that one rule serves every agent of a run."""
    rules = filter(None, map(_RULE.fullmatch, request.rules))
    allowed = (rule[1] + " *" * bool(rule[2]) for rule in rules)
    return list(dict.fromkeys(filter(_FITS_A_RULE.fullmatch, [*request.commands, *allowed])))


def call(tool: str, arguments: Mapping[str, Any]) -> str:
    subject = next((str(arguments[key]) for key in _SUBJECTS if key in arguments), "")
    return f"{tool}: {subject}" if subject else tool


def denial(tool: str, arguments: Mapping[str, Any]) -> list[Denial]:
    """A rule for each program: the event does not say which one was refused."""
    started = shell.programs_in(str(arguments.get("command", "")))
    missing = [name for name in started if name not in ("cd", "aa-ma")]
    return [Denial(call(tool, arguments), f"Bash({name} *)") for name in missing]


def api_error(status: int | None, said: str, resets_at: float | None = None) -> Limit | Failure:
    if status == 429:
        return Limit("the usage limit is reached", resets_at)
    if status and (status == 408 or status >= 500):
        return Limit(f"the API is not available ({status})")
    return Failure(said, fatal=status in (401, 402, 403, 404))
