"""A change of wording: replacing words in an item, showing it briefly, and finding what it left."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from aa_ma.planning.amendments import Request
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.tasks.model import Check, Item
from aa_ma.tasks.task import Task

Pairs = Sequence[tuple[str, str]]  # the old words, and the new

_CRITERIA = "acceptance criteria"
NOT_WORDING = ("status", "gate", "mode", "dependencies", "complexity", "result log", "blocker")
_OF_A_CHECK = ("name", "command", "expected", "expected_pattern")
_CONTEXT = 3  # words on each side of a change
_MOST = 12


def _whole(words: str) -> str:
    """A pattern in which 30 matches "30s" but not "300" or "1.30", and "cat" not "category"."""
    before = r"(?<!\d)(?<!\d\.)" if words[0].isdigit() else "(?<![A-Za-z])" * _is_letter(words[0])
    after = r"(?!\.?\d)" if words[-1].isdigit() else "(?![A-Za-z])" * _is_letter(words[-1])
    return f"{before}{re.escape(words)}{after}"


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalpha()


def _replaced(text: str, pairs: Pairs) -> str:
    """All pairs at once. New words that hold the old ones stay, so a repeat changes nothing."""
    table = {new: new for old, new in pairs if old in new} | dict(pairs)
    pattern = "|".join(map(_whole, sorted(table, key=len, reverse=True)))
    return re.sub(pattern, lambda match: table[match[0]], text)


def _fields(item: Item) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for field in (field for field in item.fields if field.key not in NOT_WORDING):
        found.setdefault(field.key, []).extend(field.texts)
    return found | {_CRITERIA: item.criteria}


def _check_texts(check: Check) -> dict[str, str]:
    return {key: value for key in _OF_A_CHECK if (value := getattr(check, key))}


def _texts(task: Task, item: Item) -> Iterator[tuple[str, str]]:
    """Each place in the item, and what it says."""
    yield "title", item.title
    for key, texts in _fields(item).items():
        for number, text in enumerate(texts, 1):
            yield (f"criterion {number}" if key == _CRITERIA else key), text
    for check in task.checks.get(item.label, []):
        yield "check", " ".join(dict.fromkeys(_check_texts(check).values()))


def replacing(task: Task, requests: list[Request], pairs: Pairs) -> list[Request]:
    """The requests, with the pairs replaced in each item. What a request sets itself stays."""
    items = [find.item(task, request.item) for request in requests]
    said = "\n".join(text for item in items for _, text in _texts(task, item))
    for old, new in pairs:
        if not any(re.search(_whole(words), said) for words in (old, new) if words):
            named = ", ".join(item.label for item in items)
            elsewhere = "".join(f"\n{line}" for line in remaining(task, [old]))
            raise AaMaError(f"{old!r} is not in {named}{elsewhere}", "correct the ids or the words")
    return [_resolved(task, *each, pairs) for each in zip(requests, items, strict=True)]


def _resolved(task: Task, request: Request, item: Item, pairs: Pairs) -> Request:
    fields: dict[str, str | list[str]] = {}
    given = {name.lower() for name in request.fields}
    for key, texts in _fields(item).items():
        if key not in given and (new := [_replaced(text, pairs) for text in texts]) != texts:
            is_one_line = len(new) == 1 and any(f.value for f in item.fields if f.key == key)
            fields[key.title()] = new[0] if is_one_line else new
    old_checks = task.checks.get(item.label, [])
    checks = [
        check._replace(**{k: _replaced(v, pairs) for k, v in _check_texts(check).items()})  # type: ignore[arg-type]
        for check in old_checks
    ]
    title = _replaced(item.title, pairs)
    return request._replace(
        title=request.title or (title if title != item.title else ""),
        fields={**fields, **request.fields},
        checks=checks if request.checks is None and checks != old_checks else request.checks,
    )


def briefly(old: str, new: str) -> str:
    """Only the words that differ, with a few around them; or both texts, if they are short."""
    was, now = (text.replace("; ", " ; ").split() for text in (old, new))  # "; " joins a list
    matcher = SequenceMatcher(None, was, now)
    if len(old) + len(new) <= 120 or matcher.ratio() < 0.5:
        return f"{shorten(old, 120)} → {shorten(new, 200)}"
    pieces = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        for kind, a, b, c, d in group:
            before, after = " ".join(was[a:b]), " ".join(now[c:d])
            pieces.append(before if kind == "equal" else f"[{before} → {after}]")
        pieces.append("…")
    return " ".join(pieces[:-1])


def dropped(old: str, new: str) -> list[str]:
    """The numbers and quoted names that only the old text holds."""
    was, now = (re.findall(r"`[^`]+`|(?<![\w.])\d+(?:\.\d+)*", text) for text in (old, new))
    # A lone digit is in too many texts to mean the same thing.
    return [words.strip("`") for words in dict.fromkeys(was) if words not in now and words[1:]]


def remaining(task: Task, old: Sequence[str], new: Sequence[str] = ()) -> list[str]:
    """Where the steps, milestones, checks and facts hold any of `old`, other than inside `new`."""
    if not (old := [words for words in old if words.strip()]):
        return []
    longer = [words for words in new if any(each in words for each in old)]
    pattern = re.compile("|".join([*map(_whole, longer), f"({'|'.join(map(_whole, old))})"]))
    places = [
        (f"{item.label}{' (finished)' * item.finished}, {where}", text)
        for item in task.roadmap.items()
        for where, text in _texts(task, item)
    ]
    today = clock.today()
    places += [(f"fact {f.id}", f.text) for f in task.reference.facts if f.is_current(today)]
    lines = []
    for place, text in places:
        if match := next((match for match in pattern.finditer(text) if match[1]), None):
            lines.append(f"  {place}: {shorten(text[max(0, match.start() - 40) :], 100)}")
    return lines[:_MOST] + [f"  and {len(lines) - _MOST} more"] * (len(lines) > _MOST)
