"""The index in ClickUp: one row of a list for each task, with a status and an assignee."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count

from pydantic import BaseModel

from aa_ma.providers.client import Client
from aa_ma.providers.settings import SyncSettings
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


class _Row(BaseModel):
    id: str
    name: str = ""
    date_created: int = 0
    description: str | None = None
    markdown_description: str | None = None
    status: _Status | None = None
    # The service sends users, and its description says strings.
    assignees: list[_User | int] = []

    @property
    def assignee_ids(self) -> list[int]:
        return sorted(user if isinstance(user, int) else user.id for user in self.assignees)


class _Rows(BaseModel):
    tasks: list[_Row]
    last_page: bool | None = None


class Index:
    def __init__(self, client: Client, settings: SyncSettings) -> None:
        self._client = client
        self._settings = settings
        self._base = f"/api/v2/list/{settings.clickup_list}"
        self._list: _List | None = None

    def require_list(self) -> _List:
        self._list = self._list or self._client.get(_List, self._base)
        return self._list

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
        text = row.markdown_description or row.description or ""
        return f'{text}\n\n<row status="{status}" assignees="{row.assignee_ids}"/>'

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
        known = self.require_list().statuses
        fitting = [s for name in names for s in known if s.status.lower().replace("_", " ") == name]
        fitting += [s for kind in types for s in known if s.type == kind]
        return fitting[0].status if fitting else ""

    def _assignees(self, task: Profile) -> list[int]:
        """The one member that the owner names. Nobody, rather than a guess."""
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
    def _rows(self) -> dict[str, _Row]:
        rows = sorted(self._list_rows(), key=lambda row: (-row.date_created, row.id))
        return {row.name: row for row in rows}

    def _list_rows(self) -> Iterator[_Row]:
        query = {"include_closed": True, "include_markdown_description": True}
        for archived in (False, True):
            for page in count():
                path = f"{self._base}/task"
                reply = self._client.get(_Rows, path, **query, archived=archived, page=page)
                yield from reply.tasks
                is_short = reply.last_page is None and len(reply.tasks) < _ROWS_A_PAGE
                if reply.last_page or is_short or not reply.tasks:
                    break
