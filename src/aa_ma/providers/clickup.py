"""ClickUp: a folder is a Doc in the index list, and a page is one of its pages."""

from collections.abc import Iterator

from pydantic import BaseModel, RootModel

from aa_ma.providers.clickup_index import Index
from aa_ma.providers.client import Client, NotFound, Stopped
from aa_ma.providers.provider import Address, Provider
from aa_ma.providers.settings import SyncSettings
from aa_ma.system.errors import AaMaError

_MARKDOWN = "text/md"
_LIST = 6


class _Entry(BaseModel):
    id: str
    name: str | None = None
    date_created: float = 0
    deleted: bool | None = None


class _Docs(BaseModel):
    docs: list[_Entry]
    next_cursor: str | None = None


class _Page(_Entry):
    content: str | None
    pages: list["_Page"] | None = None


class _Pages(RootModel[list[_Page]]):
    pass


def _oldest_last(entry: _Entry) -> tuple[float, str]:
    """Where two have one name, every clone settles on the oldest."""
    return -entry.date_created, entry.id


def _flatten(pages: list[_Page]) -> Iterator[_Page]:
    for page in pages:
        if not page.deleted:
            yield page
            yield from _flatten(page.pages or [])


class ClickUp(Provider):
    title = "ClickUp"
    api_url = "https://api.clickup.com"
    token_variable = "CLICKUP_API_TOKEN"

    def __init__(self, client: Client, settings: SyncSettings) -> None:
        super().__init__(client, settings)
        if not settings.clickup_workspace or not settings.clickup_list:
            fix = "set clickup_workspace and clickup_list under [sync] in .claude/dev/aa-ma.toml"
            raise AaMaError("ClickUp needs the ids of a workspace and a list", fix)
        self._settings = settings
        self._base = f"/api/v3/workspaces/{settings.clickup_workspace}/docs"
        self.forget()

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"Authorization": token if token.startswith("pk_") else f"Bearer {token}"}

    def forget(self) -> None:
        self._index = Index(self.client, self._settings)
        self._docs: dict[str | None, str] | None = None
        self._pages: dict[str, dict[str | None, _Page]] = {}

    def fields(self, address: Address) -> object:
        return address.row and self._index.fields(address.row)

    def read(self, address: Address, *, fresh: bool = False) -> str | None:
        if address.row:
            return self._index.read(address.row, fresh=fresh)
        pages = self._pages_of(address.folder)
        page = pages.get(address.name)
        if page and fresh:
            path = f"{self._pages_path(address.folder)}/{page.id}"
            page = pages[address.name] = self.client.get(_Page, path, content_format=_MARKDOWN)
            if page.deleted:
                raise NotFound(f"{address} was deleted", "repeat `aa-ma sync`")
        return (page.content or "") if page else None

    def write(self, address: Address, text: str) -> None:
        if address.row:
            return self._index.write(address.row, text)
        pages = self._pages_of(address.folder)
        if address.folder not in self._doc_ids():
            parent = {"id": str(self._settings.clickup_list), "type": _LIST}
            doc = {"name": address.folder, "parent": parent, "create_page": False}
            self._doc_ids()[address.folder] = self.client.create(_Entry, self._base, doc).id
        path = self._pages_path(address.folder)
        body = {"name": address.name, "content": text, "content_format": _MARKDOWN}
        if page := pages.get(address.name):
            self.client.update("PUT", f"{path}/{page.id}", body | {"content_edit_mode": "replace"})
        else:
            pages[address.name] = self.client.create(_Page, path, body)

    def _pages_path(self, folder: str) -> str:
        return f"{self._base}/{self._doc_ids()[folder]}/pages"

    def _pages_of(self, folder: str) -> dict[str | None, _Page]:
        if folder not in self._pages:
            found = []
            if folder in self._doc_ids():
                path = self._pages_path(folder)
                reply = self.client.get(_Pages, path, max_page_depth=-1, content_format=_MARKDOWN)
                found = sorted(_flatten(reply.root), key=_oldest_last)
            self._pages[folder] = {page.name: page for page in found}
        return self._pages[folder]

    def _doc_ids(self) -> dict[str | None, str]:
        if self._docs is None:
            try:
                self._index.require_list()
                found = sorted(self._list_docs(), key=_oldest_last)
            except Stopped:
                raise
            except AaMaError as error:
                fix = "check clickup_workspace and clickup_list, and that the token may use them"
                raise Stopped(error.cause, fix) from None
            self._docs = {doc.name: doc.id for doc in found if not doc.deleted}
        return self._docs

    def _list_docs(self) -> Iterator[_Entry]:
        query = {"parent_id": self._settings.clickup_list, "parent_type": _LIST, "limit": 100}
        for archived in (False, True):  # an archived Doc is still the task's
            cursors: list[str | None] = [None]
            for cursor in cursors:
                reply = self.client.get(
                    _Docs, self._base, **query, archived=archived, cursor=cursor
                )
                yield from reply.docs
                if reply.next_cursor and reply.next_cursor not in cursors:
                    cursors.append(reply.next_cursor)
