"""Markdown plans whose tasks are the rows of tables."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from aa_ma.importing import vocabulary
from aa_ma.importing.page import Page, Section, Table, line_list
from aa_ma.importing.plan import Phase, Plan, Step
from aa_ma.importing.vocabulary import BACKLOG, EPIC, PERIOD, PHASE, VERIFICATION
from aa_ma.tasks.model import COMPLETE, PENDING

FORMAT = "task table"
# What a column holds, by its heading. Of several for a title, the first named here wins.
_ID = r"(?:(?:task|story|item|step)[ _-]?)?(?:id|#|no\.?|№|number)|编号|序号|番号"
_TASK_ID = r"(?:task|story)[ _-]?(?:id|#)"
_TITLES = (
    r"(?:task|story|step)s?(?: (?:name|title))?|title"
    r"|задач[аи]|任[务務](?:名称)?|タスク|tare[af]a?|작업",
    r"(?:work )?item|action|work|deliverable|feature|name|название|功能|名称",
    r"(?:task )?description|summary|what|описание|(?:任务)?(?:描述|内容)|descri\w+",
)
_STATUS = r"status|state|progress|статус|состояние|[状狀][态態]|estado|statut|상태|ステータス"
_TICK = r"completed?|done\??|[✅✓✔]|完成"
_DEPENDS = r"dep(?:s|ends|endenc(?:y|ies))(?: on)?|blocked by|after|prereq\w*|зависимости|依[赖賴]"
_CRITERIA = r"acceptance.*|done when|dod|definition of done|验收.*"
_PHASE = r"phase|milestone|sprint|epic|stage|阶段"
_LABEL = re.compile(r"[A-Za-z]{0,8}[-_.]?\d+[a-z]?(?:[-.][A-Za-z]?\d+[a-z]?)*")
_NOT_TASKS = re.compile(r"(?i)risk|legend|example|decision|question|change ?log|history|results")


def add_rows(page: Page, plan: Plan) -> None:
    """Rows replace the steps of a checklist that has fewer, else fill only its guessed phases."""
    # A table of phases only sums up, unless the plan has nothing better.
    is_bare = all(s.is_guess for s in plan.steps) and not any(p.label for p in plan.phases)
    tabled = _phases(page, _task_rows) or (_phases(page, _phase_rows) if is_bare else [])
    if not tabled:
        return
    rows = sum(len(phase.steps) for phase in tabled)
    ids = {step.label for phase in tabled for step in phase.steps if step.label[:1].isalpha()}
    firm = [step for step in plan.steps if not step.is_guess and not _is_detail(page, step, ids)]
    listed = {phase.line: phase for phase in plan.phases}
    if rows > len(firm):
        plan.format = FORMAT
        has_labels = any(phase.label for phase in tabled)
        plan.phases = [p for p in plan.phases if p.label and has_labels]
    for phase in tabled:
        same = listed.get(phase.line)
        if same and same in plan.phases and (plan.format or not set(same.steps) & set(firm)):
            same.steps = phase.steps
            same.details = [line for line in same.details if not line.startswith("|")]
        elif plan.format:
            plan.phases.append(phase)
    plan.phases.sort(key=lambda phase: phase.line)
    _join_headings(page, plan)


def _join_headings(page: Page, plan: Plan) -> None:
    """A phase that both a table's cells and a heading name is one phase."""
    named = [phase for phase in plan.phases if phase.label]
    headings = [phase for phase in named if page.section_at(phase.line).line == phase.line]
    before = len(plan.phases)
    for phase in (phase for phase in named if phase not in headings):
        same = (heading for heading in headings if _number(heading) == _number(phase))
        if not (heading := next((h for h in same if _is_same_kind(page, phase, h)), None)):
            continue
        if guesses := [step.line for step in heading.steps if step.is_guess]:
            note = f"its steps are a table's rows, not its own list ({line_list(guesses)})"
            plan.notes.append((heading.line, note))
        own = [step for step in heading.steps if not step.is_guess]
        names = {name.lower() for step in own for name in (step.label, step.title) if name}
        rows = [s for s in phase.steps if names.isdisjoint((s.label.lower(), s.title.lower()))]
        heading.steps = sorted([*own, *rows], key=lambda step: step.line)
        plan.phases.remove(phase)
    # The table and the headings each have an order, so only the numbers give the whole one.
    if len(plan.phases) < before == len(named):
        plan.phases.sort(key=_number)


def _is_same_kind(page: Page, tabled: Phase, heading: Phase) -> bool:
    """Sprint 1 in a column is not the heading's Phase 1."""
    near = page.tables(page.section_at(tabled.line).blocks)
    table = next(table for table in near if tabled.line in dict(table.rows))
    column = _column(table, _PHASE)
    title = vocabulary.title_status(page.section_at(heading.line).title)[1]
    series = (s for s in (PHASE, PERIOD, EPIC) if s.read(title))
    return column is None or any(s.read(f"{table.header[column]} 1") for s in series)


def _number(phase: Phase) -> str:
    """In a form that sorts, and that is the same for `M2` and `2`."""
    bare = re.sub(r"^[a-z]+-?(?=\d)", "", phase.label)
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), bare)


def phase_statuses(page: Page) -> Iterator[tuple[int, str, str]]:
    """The line, number and status of each row in a table that begins with a column of phases."""
    for table in (table for section in page.top.walk() for table in page.tables(section.blocks)):
        status = _column(table, _STATUS)
        for line, row in table.rows if _column(table, "phase|stage|fase|阶段") == 0 else ():
            if number := re.match(r"(?i)(?:[^\W\d]+ ?)?0*(\d+(?:\.\d+)*[a-z]?)\b", row[0]):
                yield line, number[1], "" if status is None else vocabulary.status_of(row[status])


def apply_summary(page: Page, phases: list[Phase]) -> None:
    """Only to a phase that has one row there, and no status or box of its own."""
    rows: dict[str, list[str]] = defaultdict(list)
    for _, label, status in phase_statuses(page):
        rows[label] += [status] if status else []
    for phase in phases:
        if len(rows[phase.label]) == 1 and not any(step.status for step in phase.steps):
            phase.status = phase.status or rows[phase.label][0]


def _is_detail(page: Page, step: Step, row_ids: set[str]) -> bool:
    """Whether it is under a row's id, or a heading or caption such as "Acceptance criteria"."""
    section = page.section_at(step.line)
    if any((n := _LABEL.match(s.title)) and n[0].lower() in row_ids for s in section.lineage()):
        return True
    captions = [b for b in section.blocks if b.kind == "paragraph" and b.end < step.line]
    above = [section.title, *(page.outline.line(block.end) for block in captions[-1:])]
    return any(VERIFICATION.search(text) or "of done" in text.lower() for text in above)


def _phases(page: Page, rows: Callable[[Table, bool], Iterator[tuple[str, Step]]]) -> list[Phase]:
    phases: dict[tuple[int, str], Phase] = {}
    for section in page.top.walk():
        if any(BACKLOG.search(s.title) for s in section.lineage()) and phases:
            continue
        owner = next((s for s in section.lineage() if _heading(s).label), section)
        if _NOT_TASKS.search(section.title) and section.parent and not _heading(section).label:
            continue
        for table in page.tables(section.blocks):
            for group, step in rows(table, bool(_heading(owner).label)):
                step.group = section.title if section is not owner else ""
                phase = _heading(Section(group, 0, step.line) if group else owner)
                key = (0 if group and phase.label else owner.line, group)  # it may span tables
                phases.setdefault(key, phase).steps.append(step)
    found = list(phases.values())
    # Beside tables under phase headings, the others sum up or look ahead.
    return [phase for phase in found if phase.label] or found


def _heading(section: Section) -> Phase:
    status, title = vocabulary.title_status(section.title)
    named = (series.read(title) for series in (PHASE, PERIOD, EPIC))
    label, title = next(filter(None, named), ("", title))
    if not label and (inner := PHASE.read(re.split(" [-–—] |: ", title)[-1])):
        label = inner.label  # "Next up — Phase 1"
    return Phase(title, section.line, status, label, end=section.end)


def _column(table: Table, *patterns: str, skip: int | None = None) -> int | None:
    found = (
        place
        for pattern in patterns
        for place, name in enumerate(table.header)
        if place != skip and re.fullmatch(pattern, name.lower())
    )
    return next(found, None)


def looks_like_work(table: Table) -> bool:
    """By a column's heading, or, in any language, by the statuses in most of its cells."""
    columns = zip(*(row for _, row in table.rows), strict=True)
    marked = (sum(bool(vocabulary.status_of(cell)) for cell in column) for column in columns)
    is_named = _column(table, _STATUS, _TICK, _TITLES[0], _TASK_ID) is not None
    is_legend = _column(table, "meaning") is not None
    return is_named or (not is_legend and any(count * 2 > len(table.rows) for count in marked))


def _status_column(table: Table) -> int | None:
    """By its heading, else by its content."""
    named = _column(table, _STATUS, _TICK)
    for place in range(len(table.header)) if named is None else ():
        cells = [row[place] for _, row in table.rows]
        if all(len(cell) < 24 and vocabulary.status_of(cell) for cell in cells):
            return place
    return named


def _phase_rows(table: Table, is_in_phase: bool) -> Iterator[tuple[str, Step]]:
    status, phase = _status_column(table), _column(table, _PHASE)
    if status is None or phase is None:
        return
    title = _column(table, *_TITLES)
    for line, row in table.rows:
        step = _step(table, row, line, phase if title is None else title, {title, status})
        step.status = _status(table.header[status], row[status])
        yield "", step


def _task_rows(table: Table, is_in_phase: bool) -> Iterator[tuple[str, Step]]:
    """Each row, with its cell in a Phase column. Nothing if the table does not list tasks."""
    status, depends = _status_column(table), _column(table, _DEPENDS)
    label = _column(table, _ID)
    if label is None and all(_LABEL.fullmatch(row[0]) or not row[0] for _, row in table.rows):
        label = 0
    title, group = _column(table, *_TITLES, skip=label), _column(table, _PHASE)
    if title is None and is_in_phase and status is not None and label is not None:
        title = next((n for n in range(len(table.header)) if n not in (label, status)), None)
    elif title is None and status is not None and _column(table, _TASK_ID) is not None:
        title = _wordiest(table, {label, status, depends, group})
    says_task = any(re.match(rf"(?:{_TITLES[0]})\b", name.lower()) for name in table.header)
    is_tracked = status is not None and (says_task or is_in_phase or label is not None)
    if title is None or not (is_tracked or (says_task and (is_in_phase or depends is not None))):
        return
    if group is not None and (group == label or (not says_task and _is_unique(table, group))):
        return
    divider = ""
    for line, row in table.rows:
        filled = list(filter(None, row))
        if len(filled) == 1 and (not row[title] or PHASE.read(filled[0])):
            divider = filled[0]  # a row that heads those below it
            continue
        if not row[title] or re.fullmatch(r"(?i)(?:sub)?total:?", row[title]):
            continue
        step = _step(table, row, line, title, {label, title, status, group})
        step.label = row[label].lower() if label is not None else step.label
        if status is not None:
            step.status = _status(table.header[status], row[status]) or step.status
        name = "" if is_in_phase else divider if group is None else row[group]
        yield f"Phase {name}" if _LABEL.fullmatch(name) else name, step


def _wordiest(table: Table, taken: set[int | None]) -> int | None:
    free = (place for place in range(len(table.header)) if place not in taken)
    return max(free, key=lambda n: sum(len(row[n].split()) for _, row in table.rows), default=None)


def _is_unique(table: Table, column: int) -> bool:
    return len({row[column] for _, row in table.rows}) == len(table.rows)


def _step(table: Table, row: list[str], line: int, title: int, read: set[int | None]) -> Step:
    status, text = vocabulary.title_status(row[title])
    numbered = _LABEL.match(text)
    step = Step(text, line, vocabulary.shelved(text) or status, numbered[0] if numbered else "")
    for place, (name, cell) in enumerate(zip(table.header, row, strict=True)):
        if place == title or place in read or not cell.strip("-–— "):
            continue
        if re.fullmatch(_DEPENDS, name.lower()):
            step.details.append(f"Dependencies: {cell}")
        elif re.fullmatch(_CRITERIA, name.lower()):
            step.criteria.append(cell)
        else:
            step.details.append(f"{name}: {cell}")
    return step


def _status(heading: str, cell: str) -> str:
    if not cell.strip("-–— "):
        return ""
    if re.fullmatch(_TICK, heading.lower()):  # a column that is ticked or dated when done
        if re.fullmatch(r"(?i)x|y|yes|\d{4}-\d\d-\d\d", cell):
            return COMPLETE
        if re.fullmatch(r"(?i)no?", cell):
            return PENDING
    return vocabulary.read_status(cell)
