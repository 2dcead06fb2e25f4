"""Notion: a folder is a page under the chosen one, and its pages are that page's children."""

import re
from contextlib import suppress
from uuid import UUID

from pydantic import BaseModel

from aa_ma.mirrors import notion_edits
from aa_ma.mirrors.client import Client, Invalid, Listing, NotFound, Transient, stop_on_error
from aa_ma.mirrors.provider import Address, Provider, SyncSettings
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


class _Children(Listing):
    results: list[_Block]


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
    forbidden_fix = (
        "act on Notion's reason: a free workspace may be out of blocks, or the integration may "
        "lack a capability; then repeat `aa-ma sync`"
    )

    def __init__(self, client: Client, settings: SyncSettings) -> None:
        super().__init__(client, settings)
        self._root = _page_id(settings.notion_page)
        self._uneditable: set[str] = set()  # pages that must be replaced whole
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
            self._update(page, self.read(address) or "", text)
        else:
            self._create(folder, address.name, text)

    def _update(self, page: str, old: str, text: str) -> None:
        """Without allow_deleting_content, Notion refuses to drop a page that someone added."""
        edits = None if page in self._uneditable else notion_edits.between(old, text)
        if edits == []:
            return
        kind = "update_content" if edits else "replace_content"
        body = {"type": kind, kind: {"content_updates": edits} if edits else {"new_str": text}}
        try:
            self.client.update("PATCH", f"/v1/pages/{page}/markdown", body)
        except Invalid as error:
            if not edits:
                raise
            # Someone may have just changed what was quoted, so the mirror must read it again.
            self._uneditable.add(page)
            raise Transient(error.cause) from None
        del self._texts[page]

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
            self._uneditable.add(page)  # the pieces are not the text that an edit would search
            if len(blocks) > _MAX_FETCHES:
                raise AaMaError("the page is too long to read", "shorten or delete it in Notion")
            with suppress(NotFound):  # one that the token may not see keeps its placeholder
                more = self.client.get(_Markdown, f"/v1/pages/{block}/markdown")
                texts.append(more.markdown)
                blocks += [found for found in more.unknown_block_ids if found not in blocks]
        return "\n".join(texts)

    def _folders(self) -> dict[str, str]:
        fix = "check notion_page, and add the token's integration to that page's connections"
        with stop_on_error(fix):
            return self._children(self._root)

    def _children(self, parent: str) -> dict[str, str]:
        """Of two pages with the same title, every clone takes the older."""
        if parent not in self._listed:
            path = f"/v1/blocks/{parent}/children"
            replies = self.client.pages(_Children, path, "start_cursor", page_size=100)
            blocks = [block for reply in replies for block in reply.results]
            blocks.sort(key=lambda block: block.created_time)
            self._listed[parent] = {
                block.child_page.title: block.id
                for block in reversed(blocks)
                if block.child_page and not block.in_trash
            }
        return self._listed[parent]
