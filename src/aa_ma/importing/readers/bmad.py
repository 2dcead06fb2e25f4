"""BMAD's epics.md: epics are phases, and stories their steps."""

import re
import unicodedata
from collections.abc import Iterator

from aa_ma.importing import vocabulary
from aa_ma.importing.page import BULLET, Page, Section, labelled, line_list, plain
from aa_ma.importing.plan import Phase, Plan, Step
from aa_ma.importing.sources import Source
from aa_ma.importing.vocabulary import CRITERIA, EPIC, STORY

_TRACKED = re.compile(r"(?m)^ +(\d+[a-z]?-\d[^:\s]*): *[\"']?([\w-]+)")
_CLAUSE = re.compile(r"(?=\*\*Given\b)")


def read(source: Source) -> Plan:
    page = source.main
    plan = Plan([], is_sequential=True, keeps_numbers=True)
    epics: dict[str, Phase] = {}
    # The "Epic List" names each epic too: the heading with the stories under it counts.
    for section in sorted(page.top.walk(), key=lambda s: not any(_stories(page, s))):
        status, title = vocabulary.title_status(section.title)
        if (named := EPIC.read(title)) and named.label not in epics:
            epics[named.label] = Phase(named.title, section.line, status, named.label)
            epics[named.label].end = section.end
            epics[named.label].details = _introduction(page, section)
    stories = list(_stories(page, page.top, is_in_epic=not epics))
    has_epics, epics = bool(epics), epics or _holders(page, stories)
    seen: set[tuple[str, str]] = set()
    for story in sorted(stories, key=lambda step: step.line - step.end):  # the fullest first
        is_mention = story.end == story.line and any(story.label == label for label, _ in seen)
        if is_mention or (story.label, story.title) in seen:
            plan.accounted.add(story.line)
        else:
            seen.add((story.label, story.title))
            _epic_of(story, epics, page.top.title).steps.append(story)
    kept = (epic for epic in epics.values() if has_epics or epic.steps)  # not a recap of stories
    plan.phases = sorted(kept, key=lambda epic: epic.line)
    for epic in plan.phases:
        epic.steps = epic.steps or list(_listed_stories(page, epic))
        epic.status = epic.stated_status() or epic.status
        epic.steps.sort(key=lambda step: step.line)
    return plan


def _holders(page: Page, stories: list[Step]) -> dict[str, Phase]:
    """Where no heading says "Epic", those over the stories are the epics, if there are several."""
    epics: dict[str, Phase] = {}
    for story in stories:
        section = page.section_at(story.line)
        section = section.parent or section if section.line == story.line else section
        if all(epic.line != section.line for epic in epics.values()):
            status, title = vocabulary.title_status(section.title)
            number = story.label.rpartition(".")[0]
            label = "" if number in epics else number
            epic = Phase(title, section.line, status, label, _introduction(page, section))
            epic.end = section.end
            epics[label or f"line {section.line}"] = epic
    return epics if len(epics) > 1 else {}


def _introduction(page: Page, epic: Section) -> list[str]:
    lines = (line for block in epic.blocks for line in page.lines(block))
    return [line for line in lines if not STORY.read(plain(line))]


def _epic_of(story: Step, epics: dict[str, Phase], page_title: str) -> Phase:
    number = re.sub(r"[.-][^.-]+$", "", story.label)
    around = [epic for epic in epics.values() if epic.line <= story.line <= epic.end]
    if around and (number == story.label or number not in epics):
        return max(around, key=lambda epic: epic.line)
    number = number if number != story.label else ""
    title = f"Epic {number}" if number else page_title
    return epics.setdefault(number, Phase(title, story.line, label=number))


def _stories(page: Page, section: Section, *, is_in_epic: bool = False) -> Iterator[Step]:
    """Story headings, and the bold lines and list items that some authors write instead."""
    if section.parent and (story := _story(section.title, section.line, section.end)):
        yield _with_details(story, page.body(section))
        return
    is_in_epic |= any(EPIC.read(vocabulary.title_status(s.title)[1]) for s in section.lineage())
    story, lines = None, list[str]()
    for block in section.blocks if is_in_epic else ():
        first, *rest = page.lines(block) or [""]
        is_marked = block.kind == "item" or first.startswith("**")
        if is_marked and (following := _story(BULLET.sub("", first, 1), block.line, block.end)):
            yield from [_with_details(story, lines)] if story else []
            story, lines = following, rest
        elif story:
            story.end, lines = block.end, [*lines, first, *rest]
    yield from [_with_details(story, lines)] if story else []
    for child in section.children:
        yield from _stories(page, child, is_in_epic=is_in_epic)


def _listed_stories(page: Page, epic: Phase) -> Iterator[Step]:
    """The items under a heading or caption "Stories", which need not say "Story" again."""
    for section in page.section_at(epic.line).walk():
        caption = section.title
        for block in section.blocks:
            first, *rest = page.lines(block) or [""]
            if block.kind != "item":
                caption = [first, *rest][-1]
            elif re.match(r"(?i)\W*(?:user )?stories\b", caption):
                status, title = vocabulary.title_status(plain(BULLET.sub("", first, 1)))
                yield _with_details(Step(title, block.line, status, end=block.end), rest)


def _story(text: str, line: int, end: int) -> Step | None:
    status, title = vocabulary.title_status(plain(text))
    if not (named := STORY.read(title)):
        return None
    status = vocabulary.shelved(title) or status
    return Step(named.title, line, status, named.label, end=end)


def _with_details(story: Step, lines: list[str]) -> Step:
    """Each Given, with its When and Then, is one criterion."""
    is_inside = False
    for line in lines:
        key, value = labelled(line)
        text = BULLET.sub("", line, 1) if BULLET.match(line) else line
        if CRITERIA.fullmatch(key or line.lower()) and not value.startswith("**Given"):
            is_inside = True
            story.criteria += [plain(value)] if key and value else []
        elif story.criteria and re.match(r"\*\*(?:When|Then|And|But)\b", text):
            story.criteria[-1] += f" {plain(text)}"
        elif text.startswith("**Given") or (is_inside and text != line):
            clauses = _CLAUSE.split(vocabulary.box(text)[1])
            story.criteria += filter(None, map(plain, clauses))
        else:
            is_inside = is_inside and not key
            story.details.append(line)
    story.boxes = vocabulary.boxes(lines)
    story.status = story.status or story.stated_status()
    return story


def _key(epic: str, story: str) -> str:
    """`1-2` for Story 1.2, and for Story 2 of epic 1."""
    return f"{epic}-{story}" if story.isdigit() else story.replace(".", "-")


def _differ(key: str, title: str) -> bool:
    """Whether they have few words in common, as when stories were renumbered."""
    bare = (unicodedata.normalize("NFKD", text).encode("ascii", "ignore") for text in (key, title))
    stems = (set(re.findall(rb"([a-z]{3,4})[a-z]*", text.lower())) for text in bare)
    ours, theirs = (each - {b"and", b"the", b"for", b"with"} for each in stems)
    return len(ours & theirs) * 2 < min(len(ours), len(theirs))


def apply_sprint_status(tracker: Page, plan: Plan, source: Source) -> None:
    """Its keys are a story's number and title: `1-2-read-the-probe`."""
    stories = {
        _key(epic.label or str(place), step.label): step
        for place, epic in enumerate(plan.phases, 1)
        for step in epic.steps
    }
    unknown, renamed = [], []
    for match in _TRACKED.finditer(tracker.text):
        parts = match[1].lower().split("-")
        numbers = ("-".join(parts[:size]) for size in (3, 2))
        story = next((stories.pop(number) for number in numbers if number in stories), None)
        if story:
            story.status, story.boxes = vocabulary.read_status(match[2]), []
            renamed += [story.line] if _differ(match[1], story.title) else []
        elif "retro" not in match[1]:
            unknown.append(tracker.line_at(match.start()))
    if not _TRACKED.search(tracker.text):
        source.notes.append(f"{tracker.name} has no `1-2-title: status` lines, so it was not used")
    if renamed:
        source.notes.append(
            f"{source.main.name}: {len(renamed)} story(ies) have another title in {tracker.name}; "
            f"check that the status is theirs ({line_list(renamed)})"
        )
    if unknown:
        source.notes.append(
            f"{tracker.name}: {len(unknown)} story(ies) are not in {source.path.name}, "
            f"so they are not steps ({line_list(unknown)})"
        )
