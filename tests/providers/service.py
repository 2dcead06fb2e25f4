"""A service on loopback: what the two stand-ins share, and the faults that they inject."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.providers import specs


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Any
    body: Any
    size: int


class Reply(Exception):
    """Raised to answer at once. A status of None closes the connection with no answer."""

    def __init__(self, status, body=None, headers=None):
        self.status, self.headers = status, headers or {}
        self.body = {} if body is None else body


@dataclass
class Item:
    """A Doc, page or row."""

    id: str
    name: str
    parent: str
    created: int
    text: str = ""
    status: str = ""
    assignees: tuple = ()
    archived: bool = False
    is_subtask: bool = False
    home: str = "42"  # a row's own list


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url, data = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query, body = dict(parse_qsl(url.query)), json.loads(data) if data else None
        request = Request(self.command, url.path, query, self.headers, body, len(data))
        reply = self.server.service.handle(request)
        if reply.status is None:
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        with suppress(OSError):  # the client gave up
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


class Service:
    def __init__(self):
        self.items = {}
        self.requests = []
        self.violations = []
        self.before, self.after = [], []  # functions of a request, which may raise a Reply
        self.page_size = 100
        self.ids = count(1)
        self.stopping = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.service = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.server.shutdown()
        self.server.server_close()

    def handle(self, request):
        self.requests.append(request)
        self.violations += specs.violations(self.spec_files, request)
        try:
            for fault in self.before:
                fault(request)
            if request.headers["Authorization"] != self.authorization:
                raise self.error(401, f"Not valid: {request.headers['Authorization']}")
            reply = self.route(request)
            for fault in self.after:
                fault(request)
        except Reply as raised:
            return raised
        return reply

    def route(self, request):
        for pattern, name in self.routes.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                answer = getattr(self, name)(request, *match.groups())
                return answer if isinstance(answer, Reply) else Reply(200, answer)
        raise self.error(404, "No such route")

    def inject(self, fault, *, on="", skip=0, times=1, applied=False):
        """Give a Reply, or call `fault`, on matching requests: after their work if `applied`."""
        seen = count(-skip)

        def hook(request):
            if re.search(on, f"{request.method} {request.path}") and 0 <= next(seen) < times:
                if isinstance(fault, Reply):
                    raise Reply(fault.status, fault.body, fault.headers)
                fault()

        (self.after if applied else self.before).append(hook)

    def heal(self):
        self.before, self.after = [], []

    def hang(self):
        self.stopping.wait(20)
        raise Reply(None)

    def add(self, name, parent, **fields):
        number = next(self.ids)
        item = Item(self.make_id(number), name, parent, number, **fields)
        self.items[item.id] = item
        return item

    def item(self, item_id):
        if item_id not in self.items:
            raise self.error(404, "Not found")
        return self.items[item_id]

    def children(self, parent):
        return [item for item in self.items.values() if item.parent == parent]

    def window(self, items, start):
        """One page of `items`, and where the next one starts."""
        end = start + self.page_size
        return items[start:end], end if end < len(items) else None

    def named(self, parent, name):
        (found,) = [item for item in self.children(parent) if item.name == name]
        return found

    def folder(self, name):
        return self.named(self.root, name)

    def page(self, address):
        """There must be exactly one."""
        folder, name = address.split("/", 1)
        return self.named(self.folder(folder).id, name)

    def text(self, address):
        return self.page(address).text.replace("\\", "")

    def edit(self, address, old, new):
        page = self.page(address)
        assert old in page.text
        page.text = page.text.replace(old, new, 1)

    def delete(self, item):
        for child in self.children(item.id):
            self.delete(child)
        del self.items[item.id]

    def names(self):
        """Everything held, duplicates included."""
        names = {item.id: item.name for item in self.items.values()}
        return sorted((names.get(i.parent, i.parent), i.name) for i in self.items.values())

    def writes(self):
        return [request for request in self.requests if request.method != "GET"]
