"""What a task's files say that may be worth remembering, in a size that is cheap to read.

The reasons that were recorded are always taken. Results, log entries and facts compete for the
room that is left. benchmarks/lessons.py measures it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from aa_ma.system import redact, words
from aa_ma.system.text import shorten
from aa_ma.tasks import context_log, escape, events, markdown, model
from aa_ma.tasks.task import Task

_LEAST, _MOST = 5500, 14_500  # characters for a task: past the least, only likely lessons
_LIKELY = 0.09  # the score of a likely lesson
_SAME_PLACE = 0.92  # each further passage under a heading counts this much less
_REASON, _BY_HAND = 1000, 210  # characters: of a reason given to a verb, of a hand-written decision
_PASSAGE, _SHORT, _HEADING = 380, 90, 36
_MAX_PASSAGES = 4000  # that are read of the results, of the log and of the facts
_REPEATS = 0.55  # the share of a passage's rare words that makes it a repeat of another

# Signs of a lesson, and of a progress report, with their weights. Each counts once.
_SIGNS = {
    r"\blesson\b|gotcha|pitfall|\btrap\b|carry\w* forward|remember|next time": 4,
    r"caveat|turn(?:s|ed) out|root cause|discover(?:ed|y)|notable"
    r"|surpris|unexpected|workaround|beware|learn(?:ed|t)|insight|quirk|watch out": 3,
    r"\bfix\b|\bfixed(?: (?:by|in|during|with)\b|[:.,;])|\bbugs?\b|caught|correct(?:ed|ion)"
    r"|resolution|mistake|defect|repaired|\bwrong": 2,
    r"fail(?:s|ed|ure)|\bbr(?:eak|oke)|crash|\brace\b|\bhang|flak[ey]|leak|timed out|corrupt"
    r"|silently|\blos[te]\b|\bwip(?:e|ing)|overwr|duplicat|\bstale|mismatch|conflict|rejects": 1.5,
    r"\binitial(?:ly)?\b|at first|originally|switched|instead|refactored|reverted|renamed": 1.5,
    r"because|\bsince\b|\bso that|, so\b|caus(?:e|ing)|due to|otherwise|\bwould\b|\bavoid": 1.5,
    r"\bmust\b|\bnever\b|\balways\b|(?<!-)\bonly\b|\brequires?\b|\bneeds?\b|\bshould\b|policy": 1.5,
    r"\bnot\b|n['’]t\b|cannot|\bdespite\b|\bbut\b": 1,
    r"\bchoice\b|\bchose|\bdecided|^ad-\d|\bdecisions? |\bfinding\b|\bfound\b"
    r"|observ|convention|\bprefer": 1.5,
    r"\d+ ?/ ?\d+|\d+ (?:\w+ )?(?:pass|tests|cases|lines|files)|no regression|\d%.*\d%": -2,
    r"\bred\b|\btdd\b|\bgreen\b|\bac ?#?\d|criteri|\bapprov|[✅✓]|\bverified|\bconfirm": -1.5,
    r"^\W*(?:next|art[ei]facts?|commits?|tests?|coverage|impact|status)\b[^.:]{0,30}:": -3,
    r"\balternatives?\b|\brejected\b|trade-?offs?|scope creep|out of scope": -1.5,
}
_LABEL = re.compile(r"[^:.]{3,60}(?=:\s)")  # "Root cause: …": its signs count half as much again
_WEIGHTS = [(re.compile(sign), weight) for sign, weight in _SIGNS.items()]
_SENTENCE_END = re.compile(r"(?<=[^\s\d][.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?![a-z])|(?<=[。！？])")


class Passage(NamedTuple):
    heading: str
    text: str
    bonus: float = 0  # for where it stands, or how it was recorded


def of_task(task: Task) -> list[Passage]:
    reasons = [*_setbacks(task), *_decisions(task)]
    least, most = (max(size - _size(reasons), size // 2) for size in (_LEAST, _MOST))
    sources = (_results(task, task.roadmap.items()), _log(task), _facts(task))
    others = [passage for source in sources for passage in islice(source, _MAX_PASSAGES)]
    return reasons + _best(others, least, most, reasons)


def is_routine(task: Task) -> bool:
    """Whether it records no reason, fact or lesson, only that each step was done."""
    if any(_setbacks(task)) or task.context_log.decisions or task.reference.facts:
        return False
    passages = chain(_results(task, task.roadmap.items()), _log(task))
    return all(_score(own) <= 0 and len(own.text.encode()) < _SHORT for own in passages)


def of_milestone(task: Task, milestone: model.Milestone) -> list[Passage]:
    """The milestones share a task's least size. `of_task` adds what they leave out."""
    room = max(_LEAST // len(task.roadmap.milestones), 2 * _PASSAGE)
    results = islice(_results(task, [milestone, *milestone.steps]), _MAX_PASSAGES)
    return _best(list(results), room, room, [])


def as_text(passages: Iterable[Passage]) -> str:
    groups: dict[str, list[str]] = {}
    for heading, text, _ in passages:
        groups.setdefault(heading, [f"{heading}:"]).append(f"- {text}")
    return "\n".join(line for lines in groups.values() for line in lines)


def _size(passages: Iterable[Passage]) -> int:
    return len(as_text(passages))


def _clean(text: str, limit: int) -> str:
    # Mask before shortening: a shortened secret would not be recognised.
    return shorten(re.sub(r"(`[^`]*`)|\*\*", r"\1", redact.mask(text[: 10 * limit])), limit)


def _setbacks(task: Task) -> Iterator[Passage]:
    """What went wrong or was changed, and why; for each step, also how it ended."""
    stories: dict[str, dict[str, str]] = {}
    for event in task.events(
        *(events.TaskAbandoned, events.TaskPaused, events.StepBlocked, events.StepReopened),
        *(events.StepSkipped, events.MilestoneReopened, events.PlanAmended),
        *(events.MilestoneBlocked, events.GateRejected, events.CheckFailed),
    ):
        label, kind = _subject(event), event.kind.split()[-1].capitalize()
        if isinstance(event, events.CheckFailed):  # only each check's first failure
            said = _clean(f"{event.command}: {event.fault} {event.output}", _PASSAGE)
            stories.setdefault(label, {}).setdefault(event.name, f"Check failed: {said}")
        elif reason := _clean(event.get("Reason"), _REASON):
            stories.setdefault(label, {})[reason] = f"{kind}: {reason}"
    items = {item.label: item for item in task.roadmap.items()}
    for label, story in stories.items():
        item = items.get(label)
        heading = f"{label.capitalize()}, {_clean(item.title, 60)}" if item else label.capitalize()
        yield from (Passage(heading, line) for line in story.values())
        if item and item.status == model.COMPLETE and (result := item.text("result log")):
            yield Passage(heading, f"Then done: {_clean(result, _REASON)}")


def _subject(event: events.Event) -> str:
    named = (f"{key.lower()} {event.get(key)}" for key in ("Step", "Milestone") if event.get(key))
    return (
        next(named, "") or event.get("For") or event.get("Item") or event.get("Subject") or "task"
    )


def _decisions(task: Task) -> Iterator[Passage]:
    for entry in task.context_log.decisions:
        title, notes = context_log.decision_text(entry), context_log.decision_notes(entry)
        if entry.id:
            text = " ".join(_clean(part, _REASON) for part in [f"{title.rstrip('.')}.", *notes])
        else:
            keys = (key for key in entry.fields if key.startswith(("rationale", "reason", "why")))
            chosen = re.search(r"(?is)\*\*(?:decision|chosen|why)\W+(.+)", entry.body)
            why = entry.fields.get(next(keys, ""), chosen[1] if chosen else " ".join(notes))
            text = f"{_clean(title, _BY_HAND)} {why and '— '}{_first_sentences(why)}".strip()
        yield Passage("Decisions", text)


def _first_sentences(text: str) -> str:
    first, *rest = _SENTENCE_END.split(_clean(text, _REASON))
    while rest and len(first) < _SHORT // 2:
        first += f" {rest.pop(0)}"
    return shorten(first, _BY_HAND)


def _results(task: Task, items: Iterable[model.Item]) -> Iterator[Passage]:
    lines = task.text("tasks").split("\n")
    for item in items:
        for field in (field for field in item.fields if field.key == "result log"):
            first, *rest = lines[field.line - 1 : field.end]
            text = "\n".join([first[field.column :].strip(), *rest])
            yield from _passages(_clean(f"{item.id} {item.title}", _HEADING), text)


def _log(task: Task) -> Iterator[Passage]:
    """The entries that were written by hand. Those of the verbs repeat provenance."""
    lines = task.text("context-log").split("\n")
    for entry in task.context_log.entries:
        if not entry.id:
            heading = _clean(entry.title or entry.kind, _HEADING)
            kind = entry.kind if len(entry.kind.split()) <= 2 else ""  # such as "Bug"
            yield from _passages(heading, "\n".join(lines[entry.line : entry.end]), kind)


def _facts(task: Task) -> Iterator[Passage]:
    outline = markdown.outline(task.text("reference"))
    rows = {n: row for block in outline.blocks for n, row in outline.rows(block).items()}
    for fact in task.reference.facts:
        if not fact.superseded:
            said = re.sub(r"`?\[valid:[^\]]*\]`?", "", rows.get(fact.line, fact.text))
            is_ours = escape.untag(outline.raw[fact.line - 1])[1]  # someone chose to record it
            bonus = 2 if is_ours else _bonus(fact.section.rpartition(" > ")[2])
            yield from (Passage("Facts", text, bonus) for text in _split(said))


def _passages(heading: str, text: str, section: str = "") -> Iterator[Passage]:
    outline, caption = markdown.outline(text), ""
    for block in markdown.descendants(outline.blocks):
        said = escape.plain(outline.text(block)) if block.kind == "paragraph" else ""
        is_item = bool(width := markdown.marker_width(said))
        if block.kind == "heading":
            section, caption = outline.title(block), ""
        elif said.rstrip("*").endswith(":") and len(said) < _SHORT:
            caption = said
        elif said:
            rows = outline.rows(block).values()
            caption = caption if is_item or rows else ""
            bonus = _bonus(f"{section} {caption}")
            for paragraph in rows or [said[width:]]:
                yield from (Passage(heading, part, bonus) for part in _split(paragraph))


def _bonus(caption: str) -> float:
    return max(0, _signs(caption)) / 2


def _split(paragraph: str) -> Iterator[str]:
    """A long paragraph in parts. A sentence with a sign stays with the next, often its fix."""
    text = _clean(re.sub(r"^\d{4}-\d\d-\d\d: ", "", paragraph), 20 * _PASSAGE)
    part = ""
    for sentence in _SENTENCE_END.split(text) if len(text) > _PASSAGE * 2 // 3 else [text]:
        signs, following = _signs(part), _signs(sentence)
        is_related = signs > 0 and following >= (0 if len(part) < 2 * _SHORT else 1)
        if part and (not is_related or len(part) + len(sentence) > _PASSAGE):
            yield shorten(part, _PASSAGE)
            part = ""
        part = f"{part} {sentence}".strip()
    if part:
        yield shorten(part, _PASSAGE)


def _score(passage: Passage) -> float:
    label = found[0] if (found := _LABEL.match(passage.text)) else ""
    signs = _signs(passage.text) + _signs(label) / 2 + passage.bonus
    return signs / math.sqrt(len(passage.text) + 3 * _SHORT)


@lru_cache(maxsize=100)
def _signs(text: str) -> float:
    prose = re.sub(r"`[^`]*`|(?<!\S)\S+[/_]\S*[a-z]\S*", "", text.lower())  # without code and names
    return sum(weight for sign, weight in _WEIGHTS if sign.search(prose))


def _best(
    passages: Sequence[Passage], least: int, most: int, known: Sequence[Passage]
) -> list[Passage]:
    """In their own order. Unless all fit in `least`, one that repeats another is left out."""
    said = {passage.text.removeprefix("Then done: ") for passage in known}
    passages = [passage for passage in dict.fromkeys(passages) if passage.text not in said]
    if _size(passages) <= least:
        return list(passages)
    weights = _rarity(passages)
    told = [set(words.split(passage.text)) for passage in known]
    taken: set[Passage] = set()
    headings: set[str] = set()
    used = 0
    for score, passage in _ranked(passages):
        cost = (
            len(passage.text) + 3 + (passage.heading not in headings) * (len(passage.heading) + 2)
        )
        if used + cost <= (most if score >= _LIKELY else least):
            own = set(words.split(passage.text))
            if not _repeats(own, told, weights):
                used += cost
                taken.add(passage)
                headings.add(passage.heading)
                told.append(own)
    return [passage for passage in passages if passage in taken]


def _ranked(passages: Sequence[Passage]) -> list[tuple[float, Passage]]:
    """The best first, spread over the task, so that one long story does not crowd out the rest."""
    scored = [(_score(own), own) for own in passages if len(own.text) > _SHORT // 4]
    earlier: Counter[str] = Counter()
    spread = []
    for score, passage in sorted(scored, key=lambda pair: -pair[0]):
        spread.append((score * _SAME_PLACE ** earlier[passage.heading], passage))
        earlier[passage.heading] += passage.heading != "Facts"
    return sorted(spread, key=lambda pair: -pair[0])


def _rarity(passages: Sequence[Passage]) -> dict[str, float]:
    counts = Counter(word for passage in passages for word in set(words.split(passage.text)))
    return {word: math.log((len(passages) + 1) / count) for word, count in counts.items()}


def _repeats(own: set[str], told: Iterable[set[str]], weights: dict[str, float]) -> bool:
    enough = _REPEATS * math.fsum(map(weights.__getitem__, own))
    return any(math.fsum(map(weights.__getitem__, own & other)) >= enough for other in told)
