"""What a heading, or the key of a field, says about the text under it."""

import re
from typing import NamedTuple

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
        forms = (rf"(?:{words})\s*#?({_LABEL})", *other_forms)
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
    r"example|summar|strateg|template|overview|dependenc|execution order|parallel|notes?\b|log\b"
    r"|criteria|metrics|timeline|estimate|risk|rollback|history|progress|legend|reference|resume"
    r"|definition of done|context|background|decision|示例|总结|概述|验收|记录|风险"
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
STATUS_KEYS = ("status", "状态", "狀態")
DEPENDENCY_KEYS = ("depends on", "depends", "dependencies", "dependency", "blocked by", "依赖")
