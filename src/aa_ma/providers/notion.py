"""Notion: a folder is a page under the chosen one, and its pages are that page's children."""

import re
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from pydantic import BaseModel

from aa_ma.providers.client import Client, NotFound, Stopped
from aa_ma.providers.provider import Address, Provider
from aa_ma.providers.settings import SyncSettings
from aa_ma.system.errors import AaMaError

_MAX_FETCHES = 200


class _Created(BaseModel):
    id: str


class _Title(BaseModel):
    title: str


class _Block(_Created):
    created_time: str = ""
    in_trash: bool = False
    child_page: _Title | None = None


class _Children(BaseModel):
    results: list[_Block]
    has_more: bool = False
    next_cursor: str | None = None


class _Markdown(BaseModel):
    markdown: str
    unknown_block_ids: list[str] = []


def _page_id(setting: str) -> str:
    """From an id, with or without dashes, or from a page's address."""
    path = re.split("[?#]", setting.strip())[0].replace("-", "").rstrip("/")
    if not (found := re.search("[0-9a-fA-F]{32}$", path)):
        fix = "set notion_page under [sync] in .claude/dev/aa-ma.toml to a page's id or address"
        raise AaMaError("Notion needs a page to put the mirror under", fix)
    return str(UUID(found[0]))


class Notion(Provider):
    title = "Notion"
    api_url = "https://api.notion.com"
    token_variable = "NOTION_TOKEN"

    def __init__(self, client: Client, settings: SyncSettings) -> None:
        super().__init__(client, settings)
        self._root = _page_id(settings.notion_page)
        self.forget()

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {token}", "Notion-Version": "2026-03-11"}

    def forget(self) -> None:
        self._listed: dict[str, dict[str, str]] = {}
        self._texts: dict[str, str] = {}

    def read(self, address: Address, *, fresh: bool = False) -> str | None:
        folder = self._folders().get(address.folder)
        page = self._children(folder).get(address.name) if folder else None
        if page is None:
            return None
        if fresh or page not in self._texts:
            self._texts[page] = self._markdown(page)
        return self._texts[page]

    def write(self, address: Address, text: str) -> None:
        folder = self._folders().get(address.folder) or self._create(self._root, address.folder)
        if page := self._children(folder).get(address.name):
            # Without allow_deleting_content, Notion refuses to drop a page that someone added.
            body = {"type": "replace_content", "replace_content": {"new_str": text}}
            self.client.update("PATCH", f"/v1/pages/{page}/markdown", body)
        else:
            self._create(folder, address.name, text)

    def _create(self, parent: str, title: str, text: str = "") -> str:
        body: dict[str, object] = {
            "parent": {"page_id": parent},
            "properties": {"title": {"title": [{"type": "text", "text": {"content": title}}]}},
        }
        if text:
            body["markdown"] = text
        made = self.client.create(_Created, "/v1/pages", body).id
        self._listed[parent][title] = made
        self._listed[made] = {}
        return made

    def _markdown(self, page: str) -> str:
        """What a long page leaves out is fetched by block, and goes after the rest."""
        first = self.client.get(_Markdown, f"/v1/pages/{page}/markdown")
        texts, blocks = [first.markdown], first.unknown_block_ids
        for block in blocks:
            if len(blocks) > _MAX_FETCHES:
                raise AaMaError("the page is too long to read", "shorten or delete it in Notion")
            with suppress(NotFound):  # one that the token may not see keeps its placeholder
                more = self.client.get(_Markdown, f"/v1/pages/{block}/markdown")
                texts.append(more.markdown)
                blocks += [found for found in more.unknown_block_ids if found not in blocks]
        return "\n".join(texts)

    def _folders(self) -> dict[str, str]:
        try:
            return self._children(self._root)
        except Stopped:
            raise
        except AaMaError as error:
            fix = "check notion_page, and add the token's integration to that page's connections"
            raise Stopped(error.cause, fix) from None

    def _children(self, parent: str) -> dict[str, str]:
        """Where two have one title, every clone settles on the oldest."""
        if parent not in self._listed:
            blocks = sorted(self._blocks(parent), key=lambda block: block.created_time)
            self._listed[parent] = {
                block.child_page.title: block.id
                for block in reversed(blocks)
                if block.child_page and not block.in_trash
            }
        return self._listed[parent]

    def _blocks(self, parent: str) -> Iterator[_Block]:
        cursors: list[str | None] = [None]
        for cursor in cursors:
            path = f"/v1/blocks/{parent}/children"
            reply = self.client.get(_Children, path, page_size=100, start_cursor=cursor)
            yield from reply.results
            if reply.has_more and reply.next_cursor not in cursors:
                cursors.append(reply.next_cursor)
