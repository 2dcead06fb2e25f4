"""The interface that each service implements, and the settings that choose one."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from aa_ma.mirrors.client import Client
from aa_ma.system.config import Section
from aa_ma.tasks.profile import Profile


class SyncSettings(NamedTuple):
    provider: str = "local"  # where `aa-ma sync` mirrors to: clickup or notion; local is nowhere
    clickup_workspace: int = 0  # the workspace's id
    clickup_list: int = 0  # the id of the list that holds the index rows and the Docs
    clickup_assignees: dict[str, str] = {}  # noqa: RUF012  # task owner = ClickUp e-mail address
    notion_page: str = ""  # the id or address of the page that the mirror goes under
    timeout_seconds: float = 30  # how long to wait for one reply
    api_url: str = ""  # the API's base URL; default: the vendor's


SYNC = Section("sync", SyncSettings, personal=("api_url",), limits={"timeout_seconds": (0.1, 600)})


class Address(NamedTuple):
    """Pages are found by name, so that every clone finds the same ones."""

    folder: str
    name: str
    row: Profile | None = None  # set on the page that is a task's row in the index

    def __str__(self) -> str:
        return f"{self.folder}/{self.name}"


class Provider(ABC):
    title: ClassVar[str]
    api_url: ClassVar[str]
    token_variable: ClassVar[str]
    forbidden_fix: ClassVar[str] = ""  # if set, a 403 stops the run, with this advice

    def __init__(self, client: Client, settings: SyncSettings) -> None:
        """Refuse here if a setting is missing, and send nothing."""
        self.client = client

    @staticmethod
    @abstractmethod
    def headers(token: str) -> dict[str, str]:
        """What every request carries."""

    @abstractmethod
    def read(self, address: Address, *, fresh: bool = False) -> str | None:
        """The page's Markdown, or None if there is no page. Unless `fresh`, it may be cached."""

    @abstractmethod
    def write(self, address: Address, text: str) -> None:
        """Replace the page's Markdown. Make the page and its folder where they are missing."""

    @abstractmethod
    def forget(self) -> None:
        """Drop all that is cached: a write may or may not have happened."""

    def fields(self, address: Address) -> object:
        """What `write` would set besides the text, as a JSON value. A change causes a write."""
        return None
