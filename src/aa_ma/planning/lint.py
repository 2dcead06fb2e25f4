"""All that can be found wrong with a plan without a model."""

import re
from collections.abc import Iterator

from aa_ma.planning import guarding
from aa_ma.planning.named_files import NamedFiles
from aa_ma.planning.outputs import Outputs
from aa_ma.planning.plan import Fault, Plan
from aa_ma.planning.standing import CRITICAL, WARNING
from aa_ma.system.project import Project
from aa_ma.tasks.model import Step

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
    gates = guarding.open_gates(unworked)
    return {later for gate in gates for later in guarding.behind(unworked, gate.id, {})}
