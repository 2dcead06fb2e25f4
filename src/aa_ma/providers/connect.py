"""Picks the provider that the settings name, and hands it its token."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from aa_ma.providers.clickup import ClickUp
from aa_ma.providers.client import Client
from aa_ma.providers.notion import Notion
from aa_ma.providers.provider import Provider
from aa_ma.providers.settings import SYNC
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
