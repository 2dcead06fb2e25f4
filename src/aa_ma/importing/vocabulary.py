"""The words and marks that plans use for phases, steps, fields and statuses."""

import re
from typing import NamedTuple

from aa_ma.tasks import spelling
from aa_ma.tasks.model import ACTIVE, BLOCKED, COMPLETE, DEFERRED, PENDING, SKIPPED

_CHINESE = "零一二三四五六七八九十"
_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NUMBERS = {word: str(n) for words in (_CHINESE, _SPELLED, _ROMAN) for n, word in enumerate(words)}
_LABEL = (
    rf"(?:(?<![a-z])[a-z]{{1,2}})?-?\d+[a-z]?(?:[.-](?:\d+[a-z]?|[a-z]))*(?![a-z\d])|[{_CHINESE}]+"
    rf"|(?<![a-z])(?:{'|'.join((*_SPELLED, *_ROMAN[1:]))}|final|[a-z])(?![a-z'-])"
)
_LEAD = r"[\W_]{0,8}(?:\d+(?:\.\d+)*[.)、]?\s+)?"
_GAP = r"[\s:：.、)\]–—-]*"


class Numbered(NamedTuple):
    label: str  # lower case, in digits where it is a number
    title: str


class Series:
    """Headings such as `Phase 2: Title`, for some words in the place of "Phase"."""

    def __init__(self, words: str, *other_forms: str) -> None:
        forms = (*other_forms, rf"(?:{words})\s*#?({_LABEL})")
        self._pattern = re.compile(rf"(?i){_LEAD}(?:{'|'.join(forms)}){_GAP}(.*)")

    def read(self, title: str) -> Numbered | None:
        if not (match := self._pattern.fullmatch(title)):
            return None
        *labels, rest = match.groups()
        label = next(filter(None, labels), "").lower()
        label = _NUMBERS.get(label, label) if label else ""
        return Numbered(re.sub(r"^0+(?=\d)", "", label), rest.strip() or title)


PHASE = Series(
    "phase|stage|fase|etapa|étape|фаза|этап|阶段|階段|フェーズ|단계|giai đoạn",
    rf"第\s*([\d{_CHINESE}]+)\s*(?:阶段|階段|期)",
    r"(\d+)\s*단계",
    r"(final|last) phase",
    r"phase\s*(?=:)",
)
PERIOD = Series("milestone|sprint|iteration|wave|week|day|part|chunk|里程碑", r"m(\d+[a-z]?)\b")
EPIC = Series("epic|épica|épico|эпик|史诗")
STORY = Series(
    "(?:user )?story|historia|história|история|故事",
    r"(us-?\d+(?:\.\d+)*[a-z]?)\b",
    r"story\s*([a-z]{1,2}-?\d+[a-z]?[.-]s\d+)\b",  # E-01-S02
)
TASK = Series("task|任务|任務|タスク|tarea|tarefa")
STEP = Series(
    "step|sub-?step|task|步骤|步驟|任务", r"(t-?\d+[a-z]?)\b", rf"第\s*([\d{_CHINESE}]+)\s*步"
)
NUMBERED = re.compile(r"\W{0,4}(\d+(?:\.\d+)*)[.):、]?\s+(.+)")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z])(?:{pattern})")


# Work that is not planned.
BACKLOG = _words(
    r"backlog|future (?:work|enh|imp|id|cons|ph)|future$|out.of.scope|nice.to.have|icebox|someday"
    r"|parking lot|non-goals|(?:open|key) questions|^\W*(?:later|ideas|deferred)\b|未来|待定"
)
# Text about the work, in which phases are named again.
COMMENTARY = _words(
    r"example|summar|strateg|template|overview|dependenc|execution order|parallel|not[ae]s?\b|log\b"
    r"|criteria|metrics|timeline|estimate|risk|rollback|history|progress|legend|reference|resume"
    r"|definition of done|context|background|decision|示例|总结|概述|验收|记录|风险"
)
# The last word of a heading that reports on a phase.
REPORT = _words(
    r"(?:statistics|stats|summary|metrics|results?|totals?|figures|numbers|retrospective|recap"
    r"|report|notes|learned|status|progress|outcomes?|achievements|统计|总结)\W*$"
)
SAMPLE = _words(r"examples?\b|^\W*template|示例")
VERIFICATION = _words(r"verif|validat|accept|criteria|checklist|test(?:ing| plan|s$)|验证|验收")
WORK = _words(
    r"steps|implement|changes|tasks|plan$|approach|to-?do|work\b|phases|milestones|action|步骤|任务|实施|计划"
)

# Fields, by their whole lower-case key.
CRITERIA = re.compile(
    r"(?:acceptance|success|exit)(?: criteria)?|independent test|checkpoint|done when|验收标准?"
)
STATUS_KEYS = ("status", "状态", "狀態", "estado", "statut", "статус", "상태", "ステータス")
DEPENDENCY_KEYS = ("depends on", "depends", "dependencies", "dependency", "blocked by", "依赖")


_STATUS_WORDS = {
    **spelling.STATUSES,
    **dict.fromkeys(("FINISHED", "完成", "已完成"), COMPLETE),
    **dict.fromkeys(("WIP", "PARTIAL", "进行中", "進行中"), ACTIVE),
    **dict.fromkeys(("PLANNED", "待开始", "计划中", "未着手", "未开始", "待办", "未完成"), PENDING),
    **dict.fromkeys(("CANCELLED", "CANCELED", "SKIP"), SKIPPED),
}
# Statuses only where a status is expected: in a title, "(review)" is a remark.
_STATUS_VALUES = {
    **_STATUS_WORDS,
    **dict.fromkeys(("CLOSED", "SHIPPED", "MERGED", "RESOLVED", "FIXED", "IMPLEMENTED"), COMPLETE),
    **dict.fromkeys(("ГОТОВО", "ВЫПОЛНЕНО", "ЗАВЕРШЕНО", "完了", "완료", "COMPLETADO"), COMPLETE),
    **dict.fromkeys(("VERIFIED", "COMPLETADA", "CONCLUÍDO", "CONCLUÍDA", "TERMINÉ"), COMPLETE),
    **dict.fromkeys(("DELIVERED", "RELEASED"), COMPLETE),
    **dict.fromkeys(("REVIEW", "DOING", "STARTED", "HOOKED", "INPROGRESS"), ACTIVE),
    **dict.fromkeys(("OPEN", "NEW", "BACKLOG", "READY", "DRAFTED", "QUEUED", "PENDIENTE"), PENDING),
    **dict.fromkeys(("DROPPED", "REMOVED", "ABANDONED", "DESCOPED", "SUPERSEDED"), SKIPPED),
    **dict.fromkeys(("WONTFIX", "OBSOLETE"), SKIPPED),
    "POSTPONED": DEFERRED,
}
_SIGNS = {
    **dict.fromkeys("✅✓✔☑√", COMPLETE),
    **dict.fromkeys("🔄🟡🚧", ACTIVE),
    **dict.fromkeys("⬜☐⏳🔲", PENDING),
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
_SHELVED = (
    r"(deferred|postponed)|dropped|cancell?ed|skipped|removed|abandoned|descoped|superseded"
    r"|out of scope|won'?t (?:do|fix)"
)
# In "Trash — removed items can be restored", the word is part of the title.
_SHELVED_REMARK = re.compile(
    rf"(?i)(?:[—–(\[]|\s--?\s|~~)[\s*_]*(?:{_SHELVED})"
    r"(?=[*_]*\s*(?:$|[,.;:()\]—–-]|\d{4}|(?:for good|by|to|as|until)\b))"
)
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+(.*)")
UNCLEAR = "UNCLEAR"  # `[-]` means dropped to some and begun to others


def box(text: str) -> tuple[str, str]:
    """The status in the checkbox that `text` starts with, or "", and the rest of the text."""
    if not (match := _BOX.match(text)):
        return "", text
    mark = match[2].strip().strip("\ufe0f")
    status = _IN_BOX.get(mark.lower()) or _STATUS_WORDS.get(re.sub("[_-]", " ", mark.upper()))
    status = status or (UNCLEAR if len(mark) == 1 and not mark.isalnum() else None)
    rest = (match[1] or "") + text[match.end() :]
    if status == PENDING and _STRUCK_OUT.fullmatch(rest):
        status = SKIPPED
    elif mark in ("~", "-"):
        status = shelved(rest) or status
    return (status, rest) if status else ("", text)


def boxes(lines: list[str]) -> list[str]:
    """The statuses of the checkboxes among these list items."""
    items = filter(None, map(_ITEM.match, lines))
    return [status for item in items if (status := box(item[1])[0])]


def shelved(title: str) -> str:
    """SKIPPED or DEFERRED if a remark in the title says so, or it is struck out; else ""."""
    if remark := _SHELVED_REMARK.search(title):
        return DEFERRED if remark[1] else SKIPPED
    return SKIPPED if _STRUCK_OUT.fullmatch(title) else ""


def read_status(text: str) -> str:
    """For a value that must be a status: UNCLEAR if it is not a known one."""
    return status_of(text) or UNCLEAR


def status_of(text: str) -> str:
    """The status that the value of a `Status:` field gives, or ""."""
    short = re.sub(r"(?i)\bin[ _-](?=review)|(?<=ready)[_-]for[_-]\w+", "", text)
    word = spelling.known_word(short, _STATUS_VALUES)
    return word.meaning if word else _sign(text.strip()[:1]) or box(text.strip("` "))[0]


def title_status(title: str) -> tuple[str, str]:
    """The status that a heading or bullet carries, or "", and the title without it."""
    if (boxed := box(title))[0]:
        return boxed
    match = _TRAILING.search(title[-80:])
    said = next(filter(None, match.groups()), "") if match else ""
    # "(done)" and "(done 3 May)" are marks; "(complete the migration)" is part of the title.
    alone = re.split(r"\s*[\d,;:(]|\s(?:on|in \d|[-–—])\s", said)[0]
    status = _STATUS_WORDS.get(re.sub(r"[\W_]+", " ", alone).strip().upper(), "")
    rest = title[: len(title) - len(match[0])] if status and match else title
    sign = _sign("".join(_SET_APART.findall(title)))
    return status or sign, " ".join(_SET_APART.sub("", rest).split())


def _sign(text: str) -> str:
    return next((_SIGNS[character] for character in text if character in _SIGNS), "")
