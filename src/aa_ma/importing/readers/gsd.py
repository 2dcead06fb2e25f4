"""GSD's plans, whose `<task>` elements are steps, and its roadmap."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from aa_ma.importing import vocabulary
from aa_ma.importing.page import BULLET, Page, Section, plain
from aa_ma.importing.plan import Phase, Plan, Step
from aa_ma.importing.readers import tables
from aa_ma.importing.sources import Source
from aa_ma.importing.vocabulary import PHASE
from aa_ma.tasks.markdown import Block, descendants
from aa_ma.tasks.model import COMPLETE, PENDING, SETTLED

_GROUP = re.compile(
    r"(?is)<details[^>]*>\s*<summary>(.*?)</summary>.*?(?:</details>|(?=<details)|\Z)"
)
_RANGE = re.compile(r"(?i)phases? (\d{1,4})(?:[\d.]*\s*[-–—]\s*(\d{1,4}))?")
_ALL_PLANS_DONE = re.compile(r"(?i)\W*plans\W+([1-9]\d*)/\1 plans? complete")
_VERSION = re.compile(r"(?i)\bv\d+(?:\.\d+)*\b")


def read_plan(source: Source) -> Plan:
    """The elements hold free text, with bare `<` and `&`, so no XML parser can read them."""
    page = source.main
    goal = _element("objective", page.text)
    title = plain(re.split(r"\n\n|(?<=\.)\s", goal)[0]).rstrip(".")
    phase = Phase(page.top.title or title, 1, end=len(page.outline.lines))
    plan = Plan([phase], title=phase.title, goal=plain(goal), is_sequential=True)
    # A test-driven plan has one `<feature>` in place of tasks.
    for match in list(_elements("task", page.text)) or _elements("feature", page.text):
        line = page.line_at(match.start())
        # A stray fence in the context or in one task must not hide the next.
        before = page.text[max(match.start() - 80, 0) : match.start()]
        is_first = re.search(r"</context>\s*(?:<tasks>\s*)?$", before)
        follows = phase.steps and line <= phase.steps[-1].end + 3
        if is_first or follows or page.outline.line(line).strip():
            phase.steps.append(_task(match, line))
        else:
            plan.notes.append((line, "this task is in a code fence or comment, and is not a step"))
    for match in _elements("(?:success_criteria|verification)", page.text):
        lines = map(str.strip, match["body"].split("\n"))
        items = (BULLET.sub("", line, 1) for line in lines if BULLET.match(line))
        phase.criteria += [plain(vocabulary.box(item)[1]) for item in items]
        plan.accounted.update(range(page.line_at(match.start()), page.line_at(match.end())))
    for summary in source.others:  # GSD writes it once the plan has been carried out
        said = re.search(r"(?m)^status:(.*)", summary.front_matter)
        if not said or vocabulary.status_of(said[1]) == COMPLETE:
            phase.status = COMPLETE
        verdict = "so the tasks count as finished" if phase.status else "but is not marked complete"
        source.notes.append(f"{summary.name} exists, {verdict}")
    return plan


def _elements(name: str, text: str) -> Iterator[re.Match[str]]:
    opening = rf"^[ \t]*(?:<tasks>)?<{name}(?=[\s>])"
    pattern = rf"(?ms){opening}(?P<attributes>[^>]*)>(?P<body>.*?)(?:</{name}>|(?={opening})|\Z)"
    return re.finditer(pattern, text)


def _element(name: str, text: str) -> str:
    match = re.search(rf"(?s)<{name}(?:\s[^>]*)?>(.*?)</{name}>", text)
    return html.unescape(re.sub(r"</?(?:automated|manual)>", "", match[1])).strip() if match else ""


def _task(match: re.Match[str], line: int) -> Step:
    attributes = dict(re.findall(r"([\w-]+)=[\"']([^\"']*)", match["attributes"]))

    def texts(*names: str) -> list[str]:
        return list(filter(None, (plain(_element(name, match["body"])) for name in names)))

    names = [*texts("name", "title"), attributes.get("name") or attributes.get("title", "")]
    names += [*texts("decision", "what-built", "action", "description"), plain(match["body"])]
    status, title = vocabulary.title_status(next(filter(None, names), ""))
    said = [attributes["status"]] if "status" in attributes else texts("status")
    step = Step((vocabulary.TASK.read(title) or ("", title))[1], line)
    step.end = line + match[0].rstrip().count("\n")
    step.status = vocabulary.read_status(said[0]) if said else status
    work = texts("action", "behavior", "implementation", "what-built", "how-to-verify", "options")
    step.text = " ".join([*(f"Files: {files}." for files in texts("files")), *work])
    step.criteria = texts("done", "acceptance_criteria", "verify")
    step.needs_person = attributes.get("type", "").startswith("checkpoint")
    return step


def read_roadmap(source: Source) -> Plan:
    """A collapsed group is one milestone with its phases as steps. Any other phase is a milestone
    with its plans as steps, or, if the roadmap only lists it, a step under its heading."""
    page = source.main
    plan, groups = Plan([]), _groups(page)
    listed = {step.label: step for step in reversed(list(_listed(page)))}
    detailed = {phase.label: phase for phase in reversed(list(_detailed(page)))}
    progress = _progress(page, plan, {*listed, *detailed}, groups)
    headings: dict[Section, Phase] = {}
    for label, entry in sorted((detailed | listed).items(), key=lambda pair: pair[1].line):
        phase = detailed.get(label)
        said = [e.status for e in (listed.get(label), phase) if e] + [progress.get(label, "")]
        status = next((s for s in said if s in SETTLED), next(filter(None, said), ""))
        if status in SETTLED and entry.status == PENDING:
            plan.notes.append((entry.line, f"its box is open, but elsewhere it is {status}"))
            status = PENDING if status == COMPLETE else status
        group = next((g for g in groups if g.line <= entry.line <= g.end), None)
        section = page.section_at(entry.line)
        has_detailed_peers = any(s.line in section.span for n, s in listed.items() if n in detailed)
        if not group and not phase and not has_detailed_peers:
            group = headings.setdefault(section, _group(section.title, section.line, section.end))
        if group:
            group.steps.append(_as_step(listed.get(label), phase, status))
            plan.accounted.update(phase.span if phase else ())
        else:
            phase = phase or Phase(entry.title, entry.line, label=label, details=entry.details)
            phase.status = status
            phase.ensure_step()
            plan.phases.append(phase)
        plan.accounted.update(range(entry.line, entry.end + 1) if label in listed else ())
    # A group with no steps stands for phases that are named nowhere else.
    named = {*listed, *detailed}
    groups = [g for g in (*groups, *headings.values()) if g.steps or set(g.phase_labels) - named]
    for group in groups:
        if plan.phases:  # so that its id falls in line with theirs
            group.label = [*(step.label for step in group.steps), *group.phase_labels][0]
    plan.phases = _in_order([*groups, *plan.phases])
    versions = (b for s in page.top.walk() for b in s.blocks if b.kind == "item")
    plan.accounted.update(b.line for b in versions if _is_version(page.lead(b)))
    return plan


def _is_version(item: str) -> bool:
    return bool(_VERSION.match(re.sub(r"^\W+", "", vocabulary.box(item)[1])))


def _in_order(phases: list[Phase]) -> list[Phase]:
    """By their numbers, as GSD runs them: a phase inserted later is written at the end."""
    numbers = [re.fullmatch(r"\d+(?:\.\d+)*", phase.label) for phase in phases]
    if all(numbers):
        return sorted(phases, key=lambda phase: [int(n) for n in phase.label.split(".")])
    return sorted(phases, key=lambda phase: phase.line)


def _groups(page: Page) -> list[Phase]:
    text = "\n".join(page.outline.lines)
    groups = []
    for match in _GROUP.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        groups.append(_group(re.sub("<[^>]+>", "", match[1]), line, line + match[0].count("\n")))
    return groups


def _group(summary: str, line: int, end: int) -> Phase:
    status, title = vocabulary.title_status(plain(summary))
    is_shipped = re.search(r"(?i)[-–—(]\s*(?:shipped|archived)\b", title)
    group = Phase(title, line, COMPLETE if is_shipped else status, end=end)
    if span := _RANGE.search(title):
        group.phase_labels = [str(n) for n in range(int(span[1]), int(span[2] or span[1]) + 1)]
    return group


def _listed(page: Page) -> Iterator[Step]:
    """The `- [ ] Phase N` lines."""
    for section in page.top.walk():
        is_plan = any(PHASE.read(vocabulary.title_status(s.title)[1]) for s in section.lineage())
        for block in filter(page.is_box, descendants([] if is_plan else section.blocks)):
            first, *rest = page.lines(block)
            status, text = vocabulary.box(BULLET.sub("", first, 1))
            if named := PHASE.read(plain(text)):
                status = vocabulary.shelved(text) or status
                step = Step(named.title, block.line, status, named.label, rest, end=block.end)
                step.boxes, step.phase_labels = vocabulary.boxes(rest), [named.label]
                yield step


def _detailed(page: Page) -> Iterator[Phase]:
    """The `### Phase N` sections, but for the backlog, which GSD numbers from 999."""
    for section in page.top.walk():
        status, title = vocabulary.title_status(section.title)
        named = PHASE.read(title)
        if not named or not section.parent or named.label.startswith("999"):
            continue
        phase = Phase(named.title, section.line, label=named.label)
        is_criteria = False
        for block in _own_blocks(page, section, named.label):
            phase.end = block.end
            first, *rest = lines = page.lines(block) or [""]
            mark, text = vocabulary.box(BULLET.sub("", first, 1))
            if block.kind != "item":
                is_criteria = "criteria" in lines[-1].lower()
                phase.details += (line for line in lines if not _is_caption(line))
            elif mark and not is_criteria:
                text = plain(text).replace("TBD", phase.title)
                step = Step(text, block.line, vocabulary.shelved(text) or mark, details=rest)
                step.end, step.boxes = block.end, vocabulary.boxes(rest)
                phase.steps.append(step)
            elif is_criteria:
                phase.criteria.append(plain(text))
                phase.details += (line for line in rest if line.startswith("**Status"))
                is_criteria = not any(map(_is_plans_caption, rest))
            else:
                phase.details += lines
                phase.boxes += [] if "criteria" in first.lower() else vocabulary.boxes(rest)
            if any(map(_ALL_PLANS_DONE.match, lines)):
                status = COMPLETE
        phase.status = vocabulary.shelved(title) or phase.stated_status() or status
        yield phase


def _own_blocks(page: Page, section: Section, label: str) -> Iterator[Block]:
    """Not those of a phase inserted under it. Plans nested in a bullet come out of it."""
    for block in section.blocks:
        nested = [child for child in block.children if child.kind == "item"]
        leads = [vocabulary.box(page.lead(child))[1] for child in nested if page.is_box(child)]
        if leads and not page.is_box(block) and _lists_plans(page.lead(block), leads):
            yield replace(block, end=nested[0].line - 1, children=[])
            yield from (child for child in block.children if child.line >= nested[0].line)
        else:
            yield block
    for child in section.children:
        inner = PHASE.read(vocabulary.title_status(child.title)[1])
        if not inner or inner.label == label:
            yield from _own_blocks(page, child, label)


def _lists_plans(caption: str, boxes: list[str]) -> bool:
    return _is_plans_caption(caption) or any("-PLAN.md" in text for text in boxes)


def _is_plans_caption(line: str) -> bool:
    return bool(re.match(r"(?i)\W*plans\W*:", line))


def _is_caption(line: str) -> bool:
    return _is_plans_caption(line) or line.lower().startswith("**success criteria")


def _as_step(listed: Step | None, phase: Phase | None, status: str) -> Step:
    entry = listed or phase
    assert entry
    step = listed or Step(entry.title, entry.line, label=entry.label, end=entry.end)
    step.status, step.phase_labels = status, [entry.label]
    if phase:
        step.details += [*phase.details, *(plan.title for plan in phase.steps)]
        step.criteria = phase.criteria
        step.boxes += [plan.status for plan in phase.steps]
    return step


def _progress(page: Page, plan: Plan, labels: set[str], groups: list[Phase]) -> dict[str, str]:
    """The status of each phase in the Progress table."""
    known = labels | {label for group in groups for label in group.phase_labels}
    found: dict[str, str] = {}
    for line, label, status in tables.phase_statuses(page):
        if label in known:
            found[label] = status or found.get(label, "")
            plan.accounted.add(line)
    return found
