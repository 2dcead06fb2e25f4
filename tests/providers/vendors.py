"""Stand-ins for ClickUp and Notion. Their rewriting follows the vendors' documentation, loosely."""

import re
from typing import ClassVar
from uuid import UUID

from tests.providers import specs
from tests.providers.service import Reply, Service

DOCS = "/api/v3/workspaces/900/docs"
MEMBERS = [
    {"id": 11, "username": "Tester", "email": "tester@example.invalid"},
    {"id": 12, "username": "Bea Bright", "email": "bea@example.invalid"},
    {"id": 13, "username": None, "email": "invited@example.invalid"},
]


def lossy(text):
    """What both do: drop comments, tags and indents, renumber lists, link addresses."""
    text = re.sub(r"(?s)<!--.*?-->|(?<!\\)</?[a-z]+>", "", text)
    text = re.sub(r"(?m)^ +", "", re.sub(r"(?m)^#{5,} ", "#### ", text))
    text = re.sub(r"(?m)^\d+[.)] ", "1. ", text)
    return re.sub(r"(?<![(\[])https?://[\w./-]+\w", r"[\g<0>](\g<0>)", text).strip()


class ClickUp(Service):
    spec_files = specs.CLICKUP
    variable, token = "CLICKUP_API_TOKEN", "pk_stand-in.token"
    authorization = token
    settings = 'provider = "clickup"\nclickup_workspace = 900\nclickup_list = 42\n'
    root = "docs"
    routes: ClassVar = {
        f"GET {DOCS}": "list_docs",
        f"POST {DOCS}": "create_doc",
        f"GET {DOCS}/([^/]+)/pages": "list_pages",
        f"POST {DOCS}/([^/]+)/pages": "create_page",
        f"GET {DOCS}/[^/]+/pages/([^/]+)": "get_page",
        f"PUT {DOCS}/[^/]+/pages/([^/]+)": "put_page",
        "GET /api/v2/team": "teams",
        "GET /api/v2/list/(42|77)": "get_list",
        "GET /api/v2/list/42/task": "list_rows",
        "POST /api/v2/list/42/task": "create_row",
        "GET /api/v2/task/([^/]+)": "get_row",
        "PUT /api/v2/task/([^/]+)": "put_row",
    }

    def __init__(self):
        super().__init__()
        self.statuses = {"to do": "open", "in progress": "custom", "shipped": "closed"}
        self.lists = {"42": self.statuses, "77": {"backlog": "open", "doing": "custom"}}

    def make_id(self, number):
        return f"8c-{number}"

    def error(self, status, message):
        return Reply(status, {"err": message, "ECODE": "TEST_001"})

    def rate_limit(self, seconds):
        """By a clock that is far from this machine's."""
        headers = {"Date": "Sun, 09 Sep 2001 01:46:40 GMT", "X-RateLimit-Limit": 100}
        headers |= {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1_000_000_000 + seconds}
        return Reply(429, {"err": "Rate limit reached"}, headers)

    def rewrite(self, text):
        text = re.sub(r"(?m)^- (\[[ x]\] )?", "*   ", lossy(text))
        text = re.sub(r"(?m)^```\w+", "```plain", text)
        text = re.sub(r"(?<=\w)_(?=\w)", r"\\_", text)
        return re.sub(r"(?m)^(#.*)\n(?!\n)", r"\1\n\n", text)

    def page(self, address):
        folder, name = address.split("/", 1)
        return self.named("rows", folder) if name == "overview" else super().page(address)

    def shown(self, request, parent):
        """Newest first."""
        archived = request.query.get("archived") == "true"
        return [item for item in self.children(parent) if item.archived == archived][::-1]

    def entry(self, item):
        return {"id": item.id, "name": item.name, "date_created": item.created, "deleted": False}

    def list_docs(self, request):
        assert (request.query["parent_id"], request.query["parent_type"]) == ("42", "6")
        start = int(request.query.get("cursor", "c0")[1:])
        docs, more = self.window(self.shown(request, "docs"), start)
        return {"docs": list(map(self.entry, docs)), "next_cursor": f"c{more}" if more else ""}

    def create_doc(self, request):
        assert request.body["parent"] == {"id": "42", "type": 6}
        doc = self.add(request.body["name"], "docs")
        if request.body.get("create_page", True):
            self.add("", doc.id)
        return Reply(201, self.entry(doc))

    def list_pages(self, request, parent):
        pages = self.children(self.item(parent).id)
        return [self.get_page(request, page.id) for page in pages]

    def get_page(self, request, page_id):
        page = self.item(page_id)
        nested = [self.get_page(request, child.id) for child in self.children(page_id)]
        return {**self.entry(page), "content": page.text, "pages": nested}

    def create_page(self, request, doc):
        text = self.rewrite(request.body["content"])
        page = self.add(request.body["name"], self.item(doc).id, text=text)
        return Reply(201, self.get_page(request, page.id))

    def put_page(self, request, page_id):
        assert request.body.get("content_edit_mode", "replace") == "replace"
        page = self.item(page_id)
        page.name, page.text = request.body.get("name", ""), self.rewrite(request.body["content"])
        return Reply(200, b"")

    def teams(self, request):
        other = {"id": "1", "members": [{"user": {"id": 99, "username": "Tester"}}]}
        return {"teams": [other, {"id": "900", "members": [{"user": user} for user in MEMBERS]}]}

    def get_list(self, request, list_id):
        return {"statuses": [{"status": s, "type": k} for s, k in self.lists[list_id].items()]}

    def get_row(self, request, row_id):
        row = self.item(row_id)
        found = {
            **self.entry(row),
            "list": {"id": row.home},
            "date_created": str(row.created),
            "description": row.text.replace("*", ""),
            "status": {"status": row.status, "type": self.lists[row.home][row.status]},
            "assignees": [user for user in MEMBERS if user["id"] in row.assignees],
        }
        wanted = request.query.get("include_markdown_description") == "true"
        return found | ({"markdown_description": row.text} if wanted else {})

    def list_rows(self, request):
        rows = self.shown(request, "rows")
        if request.query.get("include_closed") != "true":
            rows = [row for row in rows if self.lists[row.home][row.status] != "closed"]
        if request.query.get("subtasks") != "true":
            rows = [row for row in rows if not row.is_subtask]
        if request.query.get("include_timl") != "true":
            rows = [row for row in rows if row.home == "42"]
        rows, more = self.window(rows, int(request.query.get("page", 0)) * self.page_size)
        return {"tasks": [self.get_row(request, row.id) for row in rows], "last_page": not more}

    def status(self, request, home="42"):
        if (status := request.body.get("status", "to do")) not in self.lists[home]:
            raise self.error(400, "Status not found")
        return status

    def create_row(self, request):
        body, status = request.body, self.status(request)
        text = self.rewrite(body["markdown_content"])
        row = self.add(body["name"], "rows", text=text, status=status, assignees=body["assignees"])
        return self.get_row(request, row.id)

    def put_row(self, request, row_id):
        row, change = self.item(row_id), request.body["assignees"]
        row.status = self.status(request, row.home)
        row.text = self.rewrite(request.body["markdown_content"])
        row.assignees = sorted({*row.assignees, *change["add"]} - {*change["rem"]})
        return self.get_row(request, row_id)


class Notion(Service):
    spec_files = specs.NOTION
    variable, token = "NOTION_TOKEN", "ntn-stand-in.token"
    authorization = f"Bearer {token}"
    root = "1f2e3d4c-5b6a-4798-8695-a4b3c2d1e0ff"
    settings = f'provider = "notion"\nnotion_page = "{root}"\n'
    routes: ClassVar = {
        "GET /v1/blocks/([^/]+)/children": "list_blocks",
        "POST /v1/pages": "create_page",
        "GET /v1/pages/([^/]+)/markdown": "get_markdown",
        "PATCH /v1/pages/([^/]+)/markdown": "update_markdown",
    }

    def __init__(self):
        super().__init__()
        self.read_limit = 2000  # lines
        self.rests = {}

    def make_id(self, number):
        return str(UUID(int=number))

    def error(self, status, message):
        return Reply(status, {"object": "error", "status": status, "message": message})

    def rate_limit(self, seconds):
        return Reply(429, {"code": "rate_limited"}, {"Retry-After": seconds})

    def rewrite(self, text):
        def table(match):
            rows = [row for row in match[0].splitlines() if row.strip("|-: ")]
            cells = (f"<td>{cell.strip()}</td>\n" for row in rows for cell in row[1:-1].split("|"))
            return f'<table header-row="true">\n<tr>\n{"".join(cells)}</tr>\n</table>\n'

        text = re.sub(r"(?ms)^<table.*?^</table>$", self.untable, text)
        text = re.sub(r"(?m)^(?:  )+", lambda indent: "\t" * (len(indent[0]) // 2), text)
        text = re.sub(r"(?<!\\)(\[(?!http)|\](?!\()|[>~$])", r"\\\1", lossy(text))
        text = re.sub(r"(?m)(^\|.*\|\n)+", table, re.sub(r"(?m)^\* ", "- ", text))
        return re.sub(r"\n{2,}", "\n", text)

    def untable(self, match):
        """Its own spelling of a table is read back as that table."""
        return f"|{'|'.join(re.findall('<td>(.*)</td>', match[0]))}|"

    def accepted(self, request, text):
        if request.headers["Notion-Version"] != "2026-03-11":
            raise self.error(400, "Markdown needs a later version")
        if request.size > 500_000 or len(re.findall(r"(?m)^\S", text)) > 1000:
            raise self.error(400, "The body is too large")
        return self.rewrite(text)

    def parent(self, page_id):
        return page_id if page_id == self.root else self.item(page_id).id

    def list_blocks(self, request, parent):
        blocks = [{"id": self.make_id(0), "type": "paragraph", "paragraph": {"rich_text": []}}]
        blocks += [
            {
                "id": page.id,
                "created_time": f"{page.created:09}",
                "child_page": {"title": page.name},
            }
            for page in self.children(self.parent(parent))
        ]
        blocks, more = self.window(blocks, int(request.query.get("start_cursor", 0)))
        return {"results": blocks, "has_more": bool(more), "next_cursor": more and str(more)}

    def create_page(self, request):
        body = request.body
        title = body["properties"]["title"]["title"][0]["text"]["content"]
        text = self.accepted(request, body.get("markdown", ""))
        return {"id": self.add(title, self.parent(body["parent"]["page_id"]), text=text).id}

    def get_markdown(self, request, page_id):
        lines = self.rests.get(page_id) or self.item(page_id).text.split("\n")
        lines += [f"<page>{child.name}</page>" for child in self.children(page_id)]
        shown, rest = lines[: self.read_limit], lines[self.read_limit :]
        unknown = [self.make_id(next(self.ids))] if rest else []
        self.rests |= dict.fromkeys(unknown, rest)
        return {"markdown": "\n".join(shown), "truncated": bool(rest), "unknown_block_ids": unknown}

    def update_markdown(self, request, page_id):
        page, change = self.item(page_id), request.body[request.body["type"]]
        if self.children(page_id) and not change.get("allow_deleting_content"):
            raise self.error(400, "This would delete a child page")
        if request.body["type"] == "replace_content":
            page.text = self.accepted(request, change["new_str"])
        else:
            page.text = self.edited(request, page.text, change["content_updates"])
        return self.get_markdown(request, page_id)

    def edited(self, request, text, edits):
        for edit in edits:
            if (found := text.count(edit["old_str"])) != 1:
                raise self.error(400, f"old_str has {found} matches")
            text = text.replace(edit["old_str"], edit["new_str"])
        return self.accepted(request, text)
