"""One run of `aa-ma sync`: connects to the configured provider, and reports the outcomes."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from aa_ma.mirrors import mirror
from aa_ma.mirrors.clickup import ClickUp
from aa_ma.mirrors.client import Client
from aa_ma.mirrors.mirror import Outcome
from aa_ma.mirrors.notion import Notion
from aa_ma.mirrors.provider import SYNC, Provider
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

PROVIDERS: dict[str, type[Provider]] = {"clickup": ClickUp, "notion": Notion}


@contextmanager
def connect(project: Project) -> Iterator[Provider]:
    settings = SYNC.load(project)
    kind = PROVIDERS.get(settings.provider.lower())
    if kind is None:
        choices = " or ".join(f'"{name}"' for name in PROVIDERS)
        raise AaMaError(
            f"the provider is {settings.provider!r}, so there is nowhere to mirror to",
            f"set provider = {choices} under [sync] in .claude/dev/aa-ma.toml",
        )
    token = _token(kind)
    url, timeout = settings.api_url or kind.api_url, settings.timeout_seconds
    with closing(Client(url, kind.headers(token), token, kind.token_variable, timeout)) as client:
        yield kind(client, settings)


def _token(kind: type[Provider]) -> str:
    token = os.environ.get(kind.token_variable, "").strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]{8,}", token):
        cause = f"{kind.token_variable} {'does not hold a token' if token else 'is not set'}"
        raise AaMaError(cause, f"export {kind.token_variable} with your {kind.title} token")
    return token


_DIFF_LINES, _LINE_WIDTH = 30, 300
_LEFT = {
    mirror.EDITED: "take in each edit with the ordinary verbs (fact, decide, amend, note), "
    "then `aa-ma sync --overwrite PAGE`",
    mirror.NEWER: "`git pull` and repeat, or send your version with `aa-ma sync --overwrite PAGE`",
    mirror.FAILED: "put each failure right and repeat",
}


def _details(outcome: Outcome, dry_run: bool) -> list[str]:
    page = outcome.page
    if outcome.saved:
        fate = "is kept" if outcome.result == mirror.EDITED else "is replaced"
        lines = [f"  {line[:_LINE_WIDTH]}" for line in outcome.diff[:_DIFF_LINES]]
        if len(outcome.diff) > _DIFF_LINES:
            lines.append(f"  … and {len(outcome.diff) - _DIFF_LINES} more lines")
        return [f"{page} was edited there and {fate}. Saved as {outcome.saved}", *lines]
    if outcome.result == mirror.NEWER:
        return [f"{page} mirrors a version that this work tree lacks, and is kept."]
    if outcome.result == mirror.FAILED:
        return [f"{page} failed: {outcome.error}"]
    is_write = outcome.result != mirror.UNCHANGED
    return [f"{page} would be {outcome.result}."] if dry_run and is_write else []


def as_text(title: str, outcomes: Sequence[Outcome], *, dry_run: bool) -> str:
    lines = [line for outcome in outcomes for line in _details(outcome, dry_run)]
    counts = Counter(outcome.result for outcome in outcomes)
    total = ", ".join(f"{number} {result}" for result, number in counts.items())
    return "\n".join([*lines, f"{title}{', dry run' if dry_run else ''}: {total or 'no pages'}."])


def refusal(outcomes: Sequence[Outcome]) -> AaMaError | None:
    left = Counter(outcome.result for outcome in outcomes if outcome.result in _LEFT)
    if not left:
        return None
    cause = f"{left.total()} of {len(outcomes)} pages could not be mirrored"
    return AaMaError(cause, "; ".join(_LEFT[result] for result in left))
