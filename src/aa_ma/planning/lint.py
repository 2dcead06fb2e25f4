"""All that can be found wrong with a plan without a model."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from aa_ma.planning.findings import CRITICAL, WARNING
from aa_ma.planning.outputs import Outputs
from aa_ma.planning.plan import Fault, Plan
from aa_ma.proof import check_script, gates
from aa_ma.proof.weakening.paths import discovery
from aa_ma.system import git
from aa_ma.system.project import Project
from aa_ma.tasks.model import Item, Step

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
            paths += () if is_shelved else self._own_tests(item)
        parts = (path.split("/") for path in paths)
        return {"/".join(names[start:]) for names in parts for start in range(len(names))}

    def _own_tests(self, item: Item) -> list[str]:
        """A step writes the tests that its check runs; `done` refuses if it does not."""
        checks = self._plan.checks.get(item.label, []) if isinstance(item, Step) else []
        named = (m.path for check in checks for m in _mentions(check.command))
        return [path for path in named if discovery(path)]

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


HOW_TO_MEND = (
    'Then: `aa-ma amend change ID --set "Key: value" --reason TEXT` sets fields; '
    "`aa-ma promote --file FILE` adds sections."
)
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|/etc/")
_VAGUE = re.compile(
    r"(?i)\b(?:proper(?:ly)?|correctly|appropriate(?:ly)?|reasonabl[ey]|sufficient(?:ly)?"
    r"|adequate(?:ly)?|as (?:expected|needed|intended|it should)|etc|and so on|various|several"
    r"|gracefully|robust|seamless(?:ly)?|intuitive|user-friendly|performant|efficient(?:ly)?"
    r"|(?<!406 not )acceptable|maintainable|comprehensive|no (?:issues|problems)(?=\W*$)"
    r"|(?:fast|good) enough|looks? (?:good|right)|(?:works?|handled) (?:well|fine)|where possible"
    r"|(?:works|(?:is|are) (?:correct|handled))(?=\W*$)"
    r"|(?:quickly|(?:is|are|be|feels?) (?:fast(?:er)?|good|better|improved))(?!.*\d))\b"
)
_ALWAYS_SUCCEEDS = re.compile(r"(?:^|\|\||;) ?(?:true|:|exit 0|echo\b[^;&|]*)\s*$")
_GUARDS = {
    check_script.PIPE: (r"\bpipefail\b", "set -o pipefail"),
    check_script.LINE: (r"\bset (?:-\w*e|-o errexit)", "set -e"),
}
_GAP = r"(?:[^.;\n]|\.\w){0,60}"  # the rest of a clause; the dots of v1.2 do not end it
_IRREVERSIBLE = re.compile(
    rf"""(?imx) (?<![\w-]) (?:
        (?:drop|truncate) \s (?:[\w`'.-]+(?<!\.)\s){{0,3}} (?:table|column|database|schema)s?
      | (?:delete|purge|wipe|erase|destroy) \s (?:[\w`'-]+\s){{0,3}}
        (?:production|prod|database|bucket|backups?|customer|accounts|records|user\ data)
      | force[- ]push | push\ (?:-f|--force) | rewrite\ (?:\w+\ )?history
      | git\ filter-(?:repo|branch)
      | (?:deploy|release|ship|roll\ out|migrate|run|apply) \s {_GAP} \b(?:to|in|on|against)
        \s (?:the\ )? (?:production|prod) (?!\ (?:mode|build|bundle|config))
      | migrate\ (?:the\ )?production | ^production\ (?:deploy(?:ment)?|release|rollout)
      | publish \s {_GAP} \b(?:registry|package|release|(?:app|play)\ store)
      | (?:publish|upload|release) \s {_GAP} \b(?:to|on)\ (?:pypi|npm|crates)
      | (?:npm|cargo|uv|poetry)\ publish | twine\ upload | gh\ release\ create
      | terraform\ (?:apply|destroy)
      | (?:e-?mail|notify|charge|refund)\ (?:to\ )?(?:all|every)\ (?:customer|user|subscriber)s?
      | (?:revoke|rotate) \s (?:[\w-]+\s){{0,3}} (?:keys?|credentials|certificates?)
      | irreversibl[ey] | permanently\ (?:delete|remove) | cannot\ be\ undone
    )\b"""
)
# Writing or testing the code for such a thing is not doing it.
_ONLY_ABOUT = re.compile(
    r"(?i)\b(?:not|never|without|document|describe|test|implement|write|add|dry[- ]run|warn(?:ing)?"
    r"|that can)\b(?:(?!\b(?:then|and)\b)[^.,;\n]|\.\w)*\Z"
)
# Nor is doing it to something that is made afresh on each run.
_HARMLESS = re.compile(
    r"(?i)(?: --dry-run| cells?\b|[^.,;\n]{0,12}\b(?:from|in) (?:[\w-]+ ){0,2}"
    r"(?:output|report|export|csv|dataframe|dict|cache|memory)\b)"
)


def faults(project: Project, plan: Plan) -> list[Fault]:
    found = list(_structure(plan))
    if plan.roadmap.milestones:
        found += [*Outputs(plan).faults(), *NamedFiles(project, plan).faults()]
        found += [*_vague(plan), *_toothless(plan), *_irreversible(plan)]
    return sorted(dict.fromkeys(found))


def report(found: list[Fault], limit: int = 50) -> str:
    more = [f"… and {len(found) - limit} more"] if len(found) > limit else []
    return "\n".join([*map(str, found[:limit]), *more]) or "Lint: no problems."


def _structure(plan: Plan) -> Iterator[Fault]:
    for problem in plan.roadmap.problems:
        severity = CRITICAL if problem.fatal or "unknown" in problem.message else WARNING
        yield Fault(problem.file, problem.line or 1, "structure", problem.message, severity)
    for error in plan.unreadable:
        place = re.match(r"(?s)(.*?):(\d+)[:,] (.*)", error.cause)
        file, line, cause = place.groups() if place else (plan.file, "1", error.cause)
        yield Fault(file, int(line), "checks", f"{cause}; {error.fix}", CRITICAL)


def _vague(plan: Plan) -> Iterator[Fault]:
    for item in plan.open_items:
        for number, criterion in enumerate(item.criteria, 1):
            if word := _VAGUE.search(_QUOTED.sub("x", criterion)):
                message = f'says "{word[0]}" in criterion {number}; say what would be observed'
                key = "acceptance criteria" if item.field("acceptance criteria") else "done when"
                fault = plan.fault(item, key, "vague", message)
                below = range(fault.line, item.end + 1)
                exact = (n for n in below if criterion[:40] in plan.lines[n - 1])
                yield fault._replace(line=next(exact, fault.line))


def _toothless(plan: Plan) -> Iterator[Fault]:
    for item in plan.open_items:
        for check in plan.checks.get(item.label, []):
            compares_output = check.expected is not None or check.expected_pattern
            if not compares_output and _ALWAYS_SUCCEEDS.search(check.command):
                message = f"has a check that cannot fail ({check.name}); let its exit code count"
                yield plan.fault(item, "", "checks", message)


def warnings(plan: Plan) -> Iterator[Fault]:
    """Checks that can hide a failure, where no strict proof would notice. They fail no lint."""
    for item in () if plan.strict else plan.open_items:
        for check in plan.checks.get(item.label, []):
            kinds = {watch.kind for watch in check_script.watches(check.command)}
            for kind, (guard, option) in _GUARDS.items():
                if kind in kinds and not re.search(guard, check.command):
                    cause = f"has a check in which {kind} can hide a failure ({check.name})"
                    fix = f"write `**Proof:** strict` in the plan, or start it with `{option};`"
                    yield plan.fault(item, "", "checks", f"{cause}; {fix}")


def _why_irreversible(step: Step) -> str:
    if declared := step.text("irreversible").lower():
        return "" if re.match(r"\W*(?:no|false)\b", declared) else "is irreversible"
    text = f"{step.title}\n{step.text('action')}"
    for words in _IRREVERSIBLE.finditer(text):
        before = text[max(0, words.start() - 400) : words.start()]
        if not _ONLY_ABOUT.search(before) and not _HARMLESS.match(text, words.end()):
            return f'looks irreversible ("{words[0]}"; if not, add `- Irreversible: no`)'
    return ""


def _irreversible(plan: Plan) -> Iterator[Fault]:
    steps = [item for item in plan.open_items if isinstance(item, Step)]
    risky = [(step, why) for step in steps if (why := _why_irreversible(step))]
    guarded = _guarded(plan) if risky else set()
    for step, why in risky:
        if step.mode == "AFK":
            yield plan.fault(step, "mode", "irreversible", f"{why} but AFK; make it HITL", CRITICAL)
        if step.milestone not in guarded:
            message = f"{why} but follows no HARD gate; put it in a milestone after a HARD one"
            yield plan.fault(step, "", "irreversible", message, CRITICAL)


def _guarded(plan: Plan) -> set[str]:
    """The milestones that follow a HARD one, be that still open or passed."""
    kept = (m for m in plan.roadmap.milestones if m.status not in ("SKIPPED", "DEFERRED"))
    unworked = plan.roadmap._replace(milestones=[m._replace(status="PENDING") for m in kept])
    hard = gates.open_gates(unworked)
    return {later for gate in hard for later in gates.behind(unworked, gate.id, {})}
