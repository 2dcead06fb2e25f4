"""`aa-ma` with one more provider, written as 0.1.1's docs/adding-a-provider.md says."""

import runpy

from aa_ma.providers.client import Client, NotFound, Stopped
from aa_ma.providers.connect import PROVIDERS
from aa_ma.providers.provider import Address, Provider
from aa_ma.providers.settings import SyncSettings
from pydantic import BaseModel

from aa_ma.system.errors import AaMaError


class Page(BaseModel):
    text: str


class Wiki(Provider):
    title = "Wiki"
    api_url = "http://127.0.0.1:1"
    token_variable = "WIKI_TOKEN"

    def __init__(self, client: Client, settings: SyncSettings):
        super().__init__(client, settings)
        if not settings.api_url:
            raise AaMaError("the wiki has no address", "set api_url")
        self.forget()

    @staticmethod
    def headers(token):
        return {"X-Token": token}

    def forget(self):
        self.cache = {}

    def fields(self, address: Address):
        keys = ("name", "state", "owner", "branch", "started", "summary")
        return address.row and {key: getattr(address.row, key) for key in keys}

    def read(self, address, fresh=False):
        name = f"{address.folder}/{address.name}"
        if fresh or name not in self.cache:
            try:
                self.cache[name] = self.client.get(Page, "/page", name=name).text
            except NotFound:
                self.cache[name] = None
        return self.cache[name]

    def write(self, address, text):
        if "FULL" in text:
            raise Stopped("the wiki is full", "make room")
        if "RUDE" in text:
            raise AaMaError("the wiki turns this page down", "reword it")
        name = f"{address.folder}/{address.name}"
        body = {"name": name, "text": text, "fields": self.fields(address)}
        if self.read(address) is None:
            self.client.create(Page, "/page", body)
        else:
            self.client.update("PUT", "/page", body)
        del self.cache[name]


if __name__ == "__main__":
    PROVIDERS["wiki"] = Wiki
    runpy.run_module("aa_ma", run_name="__main__")
