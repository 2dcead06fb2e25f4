"""ClickUp: a list has a row for each task, and a Doc for each folder of pages."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count

from pydantic import BaseModel, Field, RootModel

from aa_ma.mirrors import stamp
from aa_ma.mirrors.client import Client, Listing, NotFound, stop_on_error
from aa_ma.mirrors.provider import Address, Provider, SyncSettings
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.profile import Profile

# The API cannot add a status to a list. So: the names that fit a state, then the types that do.
_STATUSES = {
    "active": (("active", "in progress", "doing"), ("open",)),
    "paused": (("paused", "on hold"), ("open",)),
    "completed": (("completed", "complete", "done", "released"), ("done", "closed")),
    "abandoned": (("abandoned", "cancelled", "canceled"), ("closed", "done")),
}
_ROWS_A_PAGE = 100


class _Status(BaseModel):
    status: str
    type: str = ""


class _List(BaseModel):
    statuses: list[_Status] = []


class _User(BaseModel):
    id: int
    username: str | None = None
    email: str | None = None


class _Member(BaseModel):
    user: _User


class _Team(BaseModel):
    id: str
    members: list[_Member]


class _Teams(BaseModel):
    teams: list[_Team]


class _Entry(BaseModel):
    id: str
    name: str | None = None
    date_created: float = 0
    deleted: bool | None = None


def _oldest_last(entry: _Entry) -> tuple[float, str]:
    """Of two entries with the same name, every clone takes the older."""
    return -entry.date_created, entry.id


class _Row(_Entry):
    home: _Entry | None = Field(None, alias="list")
    description: str | None = None
    markdown_description: str | None = None
    status: _Status | None = None
    # The service sends users, though its OpenAPI file says strings.
    assignees: list[_User | int] = []

    @property
    def text(self) -> str:
        return self.markdown_description or self.description or ""

    @property
    def assignee_ids(self) -> list[int]:
        return sorted(user if isinstance(user, int) else user.id for user in self.assignees)


class _Rows(BaseModel):
    tasks: list[_Row]
    last_page: bool | None = None


class Index:
    """The rows of the list, each with a status and an assignee."""

    def __init__(self, client: Client, settings: SyncSettings) -> None:
        self._client = client
        self._settings = settings
        self._base = f"/api/v2/list/{settings.clickup_list}"
        self._lists: dict[str, _List] = {}

    def require_list(self, list_id: str = "") -> _List:
        """The configured list, or the one with this id."""
        list_id = list_id or str(self._settings.clickup_list)
        if list_id not in self._lists:
            self._lists[list_id] = self._client.get(_List, f"/api/v2/list/{list_id}")
        return self._lists[list_id]

    def fields(self, task: Profile) -> object:
        return self._status(task), self._assignees(task)

    def read(self, task: Profile, *, fresh: bool) -> str | None:
        """The status and assignees go in a tag, so that a change to either is an edit."""
        if not (row := self._rows.get(task.name)):
            return None
        if fresh:
            path = f"/api/v2/task/{row.id}"
            row = self._client.get(_Row, path, include_markdown_description=True)
            self._rows[task.name] = row
        status = row.status.status if row.status else ""
        return f'{row.text}\n\n<row status="{status}" assignees="{row.assignee_ids}"/>'

    def write(self, task: Profile, text: str) -> None:
        body: dict[str, object] = {"name": task.name, "markdown_content": text}
        if status := self._status(task):
            body["status"] = status
        wanted = self._assignees(task)
        if row := self._rows.get(task.name):
            body["assignees"] = {
                "add": [user for user in wanted if user not in row.assignee_ids],
                "rem": [user for user in row.assignee_ids if user not in wanted],
            }
            self._client.update("PUT", f"/api/v2/task/{row.id}", body)
        else:
            body["assignees"] = wanted
            self._rows[task.name] = self._client.create(_Row, f"{self._base}/task", body)

    def _status(self, task: Profile) -> str:
        names, types = _STATUSES[task.state]
        row = self._rows.get(task.name)  # a moved row takes the statuses of its home list
        known = self.require_list(row.home.id if row and row.home else "").statuses
        fitting = [s for name in names for s in known if s.status.lower().replace("_", " ") == name]
        fitting += [s for kind in types for s in known if s.type == kind]
        return fitting[0].status if fitting else ""

    def _assignees(self, task: Profile) -> list[int]:
        """The member who is the task's owner; nobody unless exactly one matches."""
        wanted = self._settings.clickup_assignees.get(task.owner, task.owner).casefold()
        found = [
            user.id
            for user in (self._members if wanted else [])
            if wanted in ((user.username or "").casefold(), (user.email or "").casefold())
        ]
        return found if len(found) == 1 else []

    @cached_property
    def _members(self) -> list[_User]:
        teams = self._client.get(_Teams, "/api/v2/team").teams
        ours = (team for team in teams if team.id == str(self._settings.clickup_workspace))
        return [member.user for team in ours for member in team.members]

    @cached_property
    def _rows(self) -> dict[str | None, _Row]:
        """A stamped row wins over a namesake, such as somebody's subtask."""
        rows = sorted(self._list_rows(), key=lambda r: (bool(stamp.read(r.text)), _oldest_last(r)))
        return {row.name: row for row in rows}

    def _list_rows(self) -> Iterator[_Row]:
        # timl: tasks in multiple lists, whose home is another list.
        wanted = ("include_closed", "include_markdown_description", "subtasks", "include_timl")
        query = dict.fromkeys(wanted, True)
        for archived in (False, True):
            for page in count():
                path = f"{self._base}/task"
                reply = self._client.get(_Rows, path, **query, archived=archived, page=page)
                yield from reply.tasks
                is_short = reply.last_page is None and len(reply.tasks) < _ROWS_A_PAGE
                if reply.last_page or is_short or not reply.tasks:
                    break


_MARKDOWN = "text/md"
_LIST = 6


class _Docs(Listing):
    docs: list[_Entry]


class _Page(_Entry):
    content: str | None
    pages: list["_Page"] | None = None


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
                reply = self.client.get(
                    RootModel[list[_Page]], path, max_page_depth=-1, content_format=_MARKDOWN
                )
                found = sorted(_flatten(reply.root), key=_oldest_last)
            self._pages[folder] = {page.name: page for page in found}
        return self._pages[folder]

    def _doc_ids(self) -> dict[str | None, str]:
        if self._docs is None:
            fix = "check clickup_workspace and clickup_list, and that the token may use them"
            with stop_on_error(fix):
                self._index.require_list()
                found = sorted(self._list_docs(), key=_oldest_last)
            self._docs = {doc.name: doc.id for doc in found if not doc.deleted}
        return self._docs

    def _list_docs(self) -> Iterator[_Entry]:
        query = {"parent_id": self._settings.clickup_list, "parent_type": _LIST, "limit": 100}
        for archived in (False, True):  # an archived Doc is still the task's
            for reply in self.client.pages(_Docs, self._base, "cursor", **query, archived=archived):
                yield from reply.docs
