"""Lint: files that a plan names, which do not exist and which no step creates."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from aa_ma.planning.plan import Fault, Plan
from aa_ma.planning.standing import CRITICAL, WARNING
from aa_ma.system import git
from aa_ma.system.project import Project
from aa_ma.tasks.model import Item

_KINDS = (
    "py|pyi|js|jsx|mjs|ts|tsx|vue|svelte|go|rs|rb|php|java|kt|swift|c|h|cc|cpp|hpp|cs|sh|bats|sql"
    "|md|rst|txt|csv|json|jsonl|yaml|yml|toml|ini|cfg|xml|html|css|scss|j2|tf|proto|lock|ex|lua"
)
_PATH = re.compile(rf"(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.(?:{_KINDS}))(?::[\w:.-]+)?")
_TOKEN = re.compile(r"`([^`]+)`|[^\s`(),;]+")
_MARKED_NEW = re.compile(r"(?i)`?\s*[(\[—–-]\s*(?:new|create|generated)")
# A verb whose object is the path: "Add a test `x`" makes it, and "Add a flag to `x`" does not.
_CREATES = re.compile(
    r"(?i)(?:\b(?:creat|writ|generat|sav|scaffold|produc|renam|mov|cop[yi]|extract)\w*"
    r"(?:(?!\b(?:from|using|for|reads?|of|on|that|and (?:update|edit|change|run))\b)[^.;]|\.\w)*"
    r"|\b(?:adds?|new)\b(?:(?!\b(?:to|in|into|from|of|on|for|using|with)\b)[^.;]|\.\w)*)$"
)
_ABSENT = re.compile(
    r"(?i)\b(?:not exist|no longer|absent|missing|nonexistent|is (?:gone|removed))"
)
_KEYS = ("action", "artefacts", "files", "goal", "acceptance criteria", "done when")


def _mentions(text: str) -> Iterator[tuple[str, bool]]:
    """Each path, and whether the words around it say that it gets made."""
    for token in _TOKEN.finditer(text):
        path = _PATH.fullmatch(token[1] or token[0].rstrip(".:"))
        # Outside backticks, "Node.js" and "example.com/a.html" are no files.
        if path and (token[1] or "." not in path[1].partition("/")[0]):
            before, after = text[max(0, token.start() - 200) : token.start()], text[token.end() :]
            is_made = _MARKED_NEW.match(after) or re.match(r" exists\b", after)
            yield path[1], bool(is_made or _CREATES.search(before))


class NamedFiles:
    def __init__(self, project: Project, plan: Plan) -> None:
        self._project = project
        self._plan = plan

    def _texts(self, item: Item) -> Iterator[tuple[str, str]]:
        yield from ((f.key, text) for f in item.fields if f.key in _KEYS for text in f.texts)
        yield "", item.title
        if self._plan.file == self._plan.draft.file:
            yield "", self._plan.draft.prose(item)

    @cached_property
    def _known(self) -> set[str]:
        """Each tracked or planned path, and its endings: plans often give only a file's name."""
        root = self._project.root
        paths = git.records(root, "ls-files", "-z") if self._project.git_dir else []
        for item in self._plan.roadmap.items():
            is_shelved = item.status in ("SKIPPED", "DEFERRED")
            texts = () if is_shelved else self._texts(item)
            paths += [path for _, text in texts for path, made in _mentions(text) if made]
        parts = (path.split("/") for path in paths)
        return {"/".join(names[start:]) for names in parts for start in range(len(names))}

    def _is_missing(self, path: str) -> bool:
        target = self._project.root / path
        is_ours = self._project.holds(target)
        return is_ours and not os.path.lexists(target) and path not in self._known

    def faults(self) -> Iterator[Fault]:
        reported: set[str] = set()
        for item in self._plan.open_items:
            texts = [(key, text) for key, text in self._texts(item) if not _ABSENT.search(text)]
            texts += [
                ("check", check.command)
                for check in self._plan.checks.get(item.label, [])
                if ">" not in check.command
            ]
            for key, path in ((key, path) for key, text in texts for path, _ in _mentions(text)):
                if path not in reported and self._is_missing(path):
                    reported.add(path)
                    message = (
                        f"names `{path}`, which does not exist and which no step creates; "
                        "correct it, or list it with `(new)` in a step's Artefacts"
                    )
                    # Criteria and commands also name files that only exist while they run.
                    severity = CRITICAL if key in ("", "action", "artefacts", "files") else WARNING
                    yield self._plan.fault(item, key, "file", message, severity)
