"""Text on its way into a note: masked, printable and bounded."""

import re
from collections.abc import Sequence

from aa_ma.system import redact, text
from aa_ma.system.errors import AaMaError

_MAX_BODY = 50_000


def clean(words: str) -> str:
    return redact.mask(text.printable(re.sub("\r\n?", "\n", words))).strip("\n").rstrip()


def clean_body(body: str) -> str:
    if len(body) > _MAX_BODY:
        raise AaMaError(f"the note is over {_MAX_BODY:,} characters", "split it into several")
    return clean(body)


def clean_title(title: str) -> str:
    return text.shorten(clean(title), 120)


def clean_tags(tags: Sequence[str]) -> list[str]:
    words = (re.sub(r"[^\w/.+-]+", "-", clean(tag)).strip("-")[:60] for tag in tags)
    return list(dict.fromkeys(filter(None, words)))[:30]


def clean_sources(sources: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(clean_title, sources)))[-10:]


def checked_name(name: str, kind: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise AaMaError(f"{name!r} cannot name an {kind}", "use letters, digits, `.`, `_` and `-`")
    return name
