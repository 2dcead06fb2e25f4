"""Lint: files that a plan names, which do not exist and which no step creates."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from aa_ma.planning.plan import Fault, Plan
from aa_ma.planning.standing import CRITICAL, WARNING
from aa_ma.system import git
from aa_ma.system.project import Project
from aa_ma.tasks.model import Item

_KINDS = (
    "py|pyi|js|jsx|mjs|ts|tsx|vue|svelte|go|rs|rb|php|java|kt|swift|c|h|cc|cpp|hpp|cs|sh|bats|sql"
    "|md|rst|txt|csv|json|jsonl|yaml|yml|toml|ini|cfg|xml|html|css|scss|j2|tf|proto|lock|ex|lua"
    "|dart|scala|gradle|graphql|prisma|ipynb"
)
_RUNNER = "(?:python3?|pytest|node|bash|sh)"
_PATH = re.compile(
    rf"(?:{_RUNNER} (?:-\w+ )*(?:pytest (?:-\w+ )*)?)?"  # and what it runs
    rf"(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.(?:{_KINDS}))(?:[:#][\w:.-]+)?"
)
_TOKEN = re.compile(rf"`({_RUNNER} [^`]*?\.\w+) [^`]*`|`([^`]+)`|[^\s`(),;*]+")
_NO_FILE = re.compile(
    r"(?i)(?:node|next|nuxt|vue|react|chart|three|d3|express)\.js"
    r"|(?:self|this|cls|req|request|res|resp|response)\.\w+"
)
_MARKED_NEW = re.compile(
    r"(?i)[*_\s]*[(\[—–:-][*_\s]*(?:to be )?(?:new|create|generated)"
    r"(?! (?:function|method|flag|option|field|section)\b)"
    r"|[^();]{0,400}\((?:both|all) new| exists\b"
)
# A verb whose object is the path: "Add a test `x`" makes it, and "Add a flag to `x`" does not.
_OTHER_VERB = "update|edit|change|modif(?:y|ied)|extend|run"
_CREATES = re.compile(
    r"(?i)(?:(?<!the )\b(?:(?:creat|generat|sav|produc)(?:e[sd]?|ing)|writ(?:es?|ten|ing)"
    r"|(?:scaffold|extract)(?:s|ed|ing)?|(?:renam|mov|cop[yi])\w*\b[^;]*\s(?:to|into|as)\b)\b"
    rf"(?:(?!\b(?:from|using|for|reads?|of|on|that|{_OTHER_VERB})\b(?![./]))[^.;]|\.\w)*"
    r"|\b(?:adds?|new)\b"
    rf"(?:(?!\b(?:to|in|into|from|of|on|for|using|with|{_OTHER_VERB})\b(?![./]))[^.;]|\.\w)*)$"
)
_ASIDE = re.compile(r"\([^()]*\)|\[new\]|[—–:-] new\b")  # `(new)` is about the path before it
_ABSENT = re.compile(
    r"(?i)\b(?:not exist|no longer|absent|missing|nonexistent|is (?:gone|removed))"
)
_ABSENT_NEXT = re.compile(r"(?i)\b(?:absent|missing|nonexistent)(?: file)? $")
_KEYS = ("action", "artefacts", "files", "goal", "acceptance criteria", "done when")
_OF_THE_WORK = ("", "action", "artefacts", "files")  # the others name files of a test run too


class _Mention(NamedTuple):
    path: str
    is_made: bool
    may_be_absent: bool


def _mentions(text: str) -> Iterator[_Mention]:
    """Each path, and what the words around it say."""
    for token in _TOKEN.finditer(text):
        quoted = token[1] or token[2]
        path = _PATH.fullmatch(quoted or token[0].rstrip(".:"))
        if not path or _NO_FILE.fullmatch(path[1]):
            continue
        # Outside backticks, "Three.js" and "example.com/a.html" are no files.
        if quoted or "." not in path[1].lstrip(".").partition("/")[0]:
            before = _ASIDE.sub("", text[max(0, token.start() - 200) : token.start()])
            after = text[token.end() : token.end() + 400]
            is_made = _MARKED_NEW.match(after) or _CREATES.search(before)
            absent = _ABSENT_NEXT.search(before) or _ABSENT.search(after[:20].partition("(")[0])
            yield _Mention(path[1], bool(is_made), bool(absent))


class NamedFiles:
    def __init__(self, project: Project, plan: Plan) -> None:
        self._project = project
        self._plan = plan

    def _texts(self, item: Item) -> Iterator[tuple[str, str]]:
        yield from ((f.key, text) for f in item.fields if f.key in _KEYS for text in f.texts)
        yield "", item.title

    @cached_property
    def _known(self) -> set[str]:
        """Each tracked or planned path, and its endings: plans often give only a file's name."""
        root = self._project.root
        paths = git.records(root, "ls-files", "-z") if self._project.git_dir else []
        for item in self._plan.roadmap.items():
            is_shelved = item.status in ("SKIPPED", "DEFERRED")
            texts = () if is_shelved else self._texts(item)
            paths += [m.path for _, text in texts for m in _mentions(text) if m.is_made]
        parts = (path.split("/") for path in paths)
        return {"/".join(names[start:]) for names in parts for start in range(len(names))}

    def _is_missing(self, path: str) -> bool:
        target = self._project.root / path
        is_ours = self._project.holds(target)
        return is_ours and not os.path.lexists(target) and path not in self._known

    def _needed(self, item: Item) -> Iterator[tuple[str, str]]:
        """The key and the path of each file that the item counts on."""
        texts = [(k, t) for k, t in self._texts(item) if k in _OF_THE_WORK or not _ABSENT.search(t)]
        checks = self._plan.checks.get(item.label, [])
        texts += [("check", check.command) for check in checks if ">" not in check.command]
        for key, text in texts:
            yield from ((key, m.path) for m in _mentions(text) if not m.may_be_absent)

    def faults(self) -> Iterator[Fault]:
        reported: set[str] = set()
        for item in self._plan.open_items:
            for key, path in self._needed(item):
                if path not in reported and self._is_missing(path):
                    reported.add(path)
                    message = (
                        f"names `{path}`, which does not exist and which no step creates; "
                        "correct it, or list it with `(new)` in a step's Artefacts"
                    )
                    severity = CRITICAL if key in _OF_THE_WORK else WARNING
                    yield self._plan.fault(item, key, "file", message, severity)
