"""The one reader and writer of checks in YAML. It imports pydantic: cache its results."""

import re
import shlex
from collections.abc import Hashable
from pathlib import PureWindowsPath
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

from aa_ma.system import templates, validation
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import model, spelling
from aa_ma.tasks.model import Check, Checks

_KEY = re.compile(r"(?i)(milestone|sub[-_ ]?step|step|task)[-_ ]?(m?\d[\w.]*)")
_MAX_VALUES = 200_000
_VERBATIM = ("command", "expected", "expected_pattern")


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    command: str = Field(pattern=r"\S")
    expected: str | None = None
    expected_pattern: str | None = None
    exit_code: int = Field(0, ge=0, le=255)
    timeout: float | None = Field(None, gt=0, le=86_400)
    covers: list[PositiveInt] = []
    cwd: str = ""
    report: str = ""
    once: bool = False
    description: str = ""

    @field_validator("cwd", "report")
    @classmethod
    def _is_inside(cls, path: str) -> str:
        if PureWindowsPath(path).anchor or ".." in PureWindowsPath(path).parts:
            raise ValueError("give a relative path that stays inside the project")
        return path

    @field_validator("expected_pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @field_validator("covers", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


class _Loader(yaml.BaseLoader):
    """Every scalar stays text, so `expected: 1.10` and `expected: no` mean what they say."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} twice", key.start_mark)
            seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        for key, value in node.value:
            if key.value in _VERBATIM and (written := _as_written(key.value, value)):
                mapping[key.value] = written
        merged = mapping.pop("<<", {})
        return {**merged, **mapping} if isinstance(merged, dict) else {"<<": merged}


def _as_written(key: str, node: yaml.Node) -> str:
    """The whole value, if YAML took part of it for a tag (`! grep`) or a comment (`"a #b"`)."""
    source, start, end = (
        node.start_mark.buffer or "",
        node.start_mark.pointer,
        node.end_mark.pointer,
    )
    text, rest = source[start:end], source[end:].partition("\n")[0].rstrip("\0 \t")
    is_tagged = text.startswith("!") and not text.startswith("!!")
    if "\n" in text:
        return f"! {node.value}" if is_tagged and isinstance(node.value, str) else ""
    is_plain = isinstance(node, yaml.ScalarNode) and not node.style
    if is_plain and text and re.match(r"\s+#", rest) and _goes_on(key, text, rest):
        return text + rest
    return text if is_tagged else ""


def _goes_on(key: str, text: str, rest: str) -> bool:
    """Whether ` #` is part of the value. After a whole command, the shell too sees a comment."""
    if key != "command":
        return bool(re.match(r"\s+#\S", rest))
    try:
        shlex.split(text)
    except ValueError:  # inside quotes, or after a backslash
        return True
    return text.count("${") > text.count("}")


def _load(text: str, file: str, first_line: int) -> object:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + (mark.line if mark else 0)
        cause = getattr(error, "problem", None) or str(error)
        fix = "correct the YAML; put a command that holds `: ` or `#` in quotes"
        raise AaMaError(f"{file}:{line}: unreadable checks: {cause}", fix, "bad_checks") from None


def _check_list(value: object, where: str) -> list[Check]:
    if value == "":
        return []
    if not isinstance(value, list):
        raise AaMaError(
            f"{where}: not a list of checks", "start each check with `- name:`", "bad_checks"
        )
    found = []
    for number, item in enumerate(value, 1):
        entry = validation.validate(_Entry, item, f"{where}, check {number}")
        check = Check(**entry.model_dump(exclude={"description"}))
        found.append(check._replace(name=check.name or check.command))
    return found


def read_list(text: str, file: str, line: int) -> list[Check]:
    """One item's checks, as a draft gives them in the fence that opens at `line`."""
    return _check_list(_load(text, file, line + 1) or "", f"{file}:{line}")


def read(text: str, file: str) -> Checks:
    data = _load(text, file, 1) or {}
    if not isinstance(data, dict):
        raise AaMaError(
            f"{file}:1: not a mapping", "list checks under keys like `milestone_1:`", "bad_checks"
        )
    _require_small(data, file)
    found: Checks = {}
    for key, value in data.items():
        match = _KEY.fullmatch(key)
        if match:
            kind = "milestone" if match[1].lower() == "milestone" else "step"
            label = f"{kind} {spelling.plain_id(match[2]).replace('_', '.')}"
            found.setdefault(label, []).extend(_check_list(value, _where(text, file, key)))
        elif not isinstance(value, str) and not key.startswith(("x-", ".")):
            fix = "name it `milestone_N` or `step_N.M`"
            raise AaMaError(
                f"{_where(text, file, key)}: checks that would never run", fix, "bad_checks"
            )
    return found


def _where(text: str, file: str, key: str) -> str:
    line = text.count("\n", 0, max(text.find(f"{key}:"), 0)) + 1
    return f"{file}:{line}: {key}"


def _require_small(data: object, file: str) -> None:
    """Aliases can make a short file stand for billions of values."""
    waiting, count = [data], 0
    while waiting:
        value = waiting.pop()
        count += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if count > _MAX_VALUES:
            raise AaMaError(
                f"{file} expands to over 200,000 values", "use fewer YAML aliases", "too_large"
            )
        if isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def render(task: str, found: Checks) -> str:
    def to_yaml(value: object) -> str:
        return yaml.dump(
            value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000
        )

    groups = model.checks_as_data(found)
    return templates.render("tests.yaml.j2", {"yaml": to_yaml}, task=task, groups=groups)
