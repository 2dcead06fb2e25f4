"""The ways plans say how far something has got."""

import re

from aa_ma.tasks import spelling
from aa_ma.tasks.model import ACTIVE, BLOCKED, COMPLETE, PENDING, SKIPPED

_WORDS = {
    **spelling.STATUSES,
    **dict.fromkeys(("FINISHED", "完成", "已完成"), COMPLETE),
    **dict.fromkeys(("WIP", "PARTIAL", "进行中", "進行中"), ACTIVE),
    **dict.fromkeys(("PLANNED", "待开始", "未开始", "待办", "未完成"), PENDING),
    **dict.fromkeys(("CANCELLED", "CANCELED", "SKIP"), SKIPPED),
}
_SIGNS = {
    **dict.fromkeys("✅✓✔☑√", COMPLETE),
    **dict.fromkeys("🔄🟡🚧", ACTIVE),
    **dict.fromkeys("⬜☐⏳", PENDING),
}
_IN_BOX = {"": PENDING, "x": COMPLETE, "!": BLOCKED, **dict.fromkeys("~/>", ACTIVE), **_SIGNS}
_BOX = re.compile(r"(\*\*)?\[([^\]]{0,12})\](?!\()\s*")
_TRAILING = re.compile(
    r"[\[(（]([^\[\]()（）]{2,40})[\])）]\W*$"  # [complete], (done on Monday)
    r"|(?:\s[-–—|]|[^\w\s,.:&/+)`'\"-])\s*([\w -]{2,12}?)(?:\s*[(\d][^:]{0,30})?\W*$"  # — done
    r"|\s`([\w -]{2,12})`$"
    r"|\s(COMPLETED?|DONE|IN PROGRESS|BLOCKED)\W*$"
)
# A sign is a mark at either end, or before a note; in "show ✅ when it passes" it is a word.
_ANY_SIGN = f"[{''.join(_SIGNS)}]\ufe0f?"
_SET_APART = re.compile(rf"^{_ANY_SIGN}|{_ANY_SIGN}(?=\s*(?:$|[:：(（\d—–-]|[A-Z]{{4}}))")
# With at most a remark after it: in "~~MySQL~~ Set up Postgres" the work is still to do.
_STRUCK_OUT = re.compile(r"(?:T\d+ )?~~[^~]+~~[\s*_]*(?:\([^()]*\)[\s*_]*)?")
UNCLEAR = "UNCLEAR"  # `[-]` means dropped to some and begun to others


def box(text: str) -> tuple[str, str] | None:
    """The status in the checkbox that `text` starts with, and the rest of it."""
    if not (match := _BOX.match(text)):
        return None
    mark = match[2].strip().strip("\ufe0f")
    status = _IN_BOX.get(mark.lower()) or _WORDS.get(re.sub("[_-]", " ", mark.upper()))
    status = status or (UNCLEAR if len(mark) == 1 and not mark.isalnum() else None)
    rest = (match[1] or "") + text[match.end() :]
    if status == PENDING and _STRUCK_OUT.fullmatch(rest):
        status = SKIPPED
    return (status, rest) if status else None


def value(text: str) -> str:
    """The status that the value of a `Status:` field gives, or ""."""
    word = spelling.known_word(text, _WORDS)
    return word.meaning if word else _sign(text.strip()[:1])


def in_title(title: str) -> tuple[str, str]:
    """The status that a heading or bullet carries, or "", and the title without it."""
    if boxed := box(title):
        return boxed
    match = _TRAILING.search(title[-80:])
    said = next(filter(None, match.groups()), "") if match else ""
    # "(done)" and "(done 3 May)" are marks; "(complete the migration)" is part of the title.
    alone = re.split(r"\s*[\d,;:(]|\s(?:on|in \d|[-–—])\s", said)[0]
    status = _WORDS.get(re.sub(r"[\W_]+", " ", alone).strip().upper(), "")
    rest = title[: len(title) - len(match[0])] if status and match else title
    sign = _sign("".join(_SET_APART.findall(title)))
    return status or sign, " ".join(_SET_APART.sub("", rest).split())


def _sign(text: str) -> str:
    return next((_SIGNS[character] for character in text if character in _SIGNS), "")
