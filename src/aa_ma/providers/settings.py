from typing import NamedTuple

from aa_ma.system.config import Section


class SyncSettings(NamedTuple):
    provider: str = "local"  # where `aa-ma sync` mirrors to: clickup or notion; local is nowhere
    clickup_workspace: int = 0  # the workspace's id
    clickup_list: int = 0  # the id of the list that holds the index rows and the Docs
    clickup_assignees: dict[str, str] = {}  # noqa: RUF012  # task owner = ClickUp e-mail address
    notion_page: str = ""  # the id or address of the page that the mirror goes under
    timeout_seconds: float = 30  # how long to wait for one reply
    api_url: str = ""  # the API's base URL; default: the vendor's


SYNC = Section("sync", SyncSettings, personal=("api_url",), limits={"timeout_seconds": (0.1, 600)})
