"""A free Notion workspace has a lifetime limit of blocks."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.mirrors import notion_edits
from tests.providers.conftest import only_notion

NOTE = "Project notes/big.md"
BODY = """\
# Big

See https://example.invalid/a for [details] on $HOME.

* one
  * nested
2) second

| a | b |
|---|---|
| 1 | 2 |

```py
x = 1
```

- Status: PENDING
- Last: a < b
"""


def updates(service, address):
    page = service.page(address).id
    return [request.body for request in service.writes() if page in request.path]


def apply(page, edits):
    for edit in edits:
        assert page.count(edit["old_str"]) == 1
        page = page.replace(edit["old_str"], edit["new_str"])
    return page


@pytest.fixture
def noted(project, service):
    project.note("big.md", BODY)
    project.sync()
    service.requests.clear()
    return project


@only_notion
@pytest.mark.parametrize(
    ("old", "new", "sent"),
    [
        ("PENDING", "ACTIVE", "- Status: ACTIVE"),
        ("a < b", "a = b", "- Last: a = b"),
        ("a < b\n", "a < b\n- More\n", "- Last: a < b\n- More"),
        ("- Status: PENDING\n", "", "```py\nx = 1\n```"),
        ("  * nested", "* nested", "* one\n* nested"),
        ("x = 1", "x = 2", "```py\nx = 2\n```"),
        ("| 1 | 2 |", "| 1 | 3 |", "| a | b |\n|---|---|\n| 1 | 3 |"),
    ],
)
def test_only_the_changed_block_and_the_stamp_are_sent(noted, service, old, new, sent):
    noted.note("big.md", BODY.replace(old, new))
    assert noted.sync() == {NOTE: "updated"}
    (body,) = updates(service, NOTE)
    change, stamp = (edit["new_str"] for edit in body["update_content"]["content_updates"])
    assert change == sent and stamp.startswith("Mirrored by aa-ma") and "\n" not in stamp
    assert service.page(NOTE).text.partition("\n")[2] == service.rewrite(BODY.replace(old, new))
    assert noted.sync() == {}


@only_notion
def test_rejected_edits_give_way_to_the_whole_page(noted, service):
    noted.note("big.md", BODY.replace("PENDING", "ACTIVE"))
    service.inject(service.error(400, "No matches found"), on="PATCH")
    assert noted.sync() == {NOTE: "updated"}
    kinds = [body["type"] for body in updates(service, NOTE)]
    assert kinds == ["update_content", "replace_content"] and "ACTIVE" in service.text(NOTE)


@only_notion
def test_a_last_moment_edit_of_the_quoted_text_is_kept(noted, service):
    noted.note("big.md", BODY.replace("PENDING", "ACTIVE"))
    service.inject(lambda: service.edit(NOTE, "PENDING", "MINE"), on="PATCH")
    assert noted.sync() == {NOTE: "edited"} and "MINE" in service.text(NOTE)


@only_notion
@pytest.mark.parametrize("written", [0, 3])
def test_a_403_stops_the_run_with_notions_reason(project, service, written):
    reason = "This workspace has used all of its free blocks."
    service.inject(service.error(403, reason), on="POST|PATCH", skip=written, times=99)
    said = project.stopped()
    assert len(service.writes()) == written + 1
    assert f"403 {reason}" in said and "token" not in said.lower()
    service.heal()
    assert set(project.sync().values()) == {"created"} and project.sync() == {}


lines = st.lists(st.sampled_from(["- a", "- a b", "- b", "# a", "a", "- c\n  - a"]), min_size=1)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(lines, lines)
def test_the_edits_give_the_new_text(old, new):
    old, new = "\n".join(["first", *old]), "\n".join(["1st", *new])
    assert apply(old, notion_edits.between(old, new)) == new


def test_many_changes_fit_one_request():
    old = "\n".join(f"- line {n}." for n in range(500))
    new = old.replace("0.", "0!").replace("5.", "5!").replace("2.", "2!")
    edits = notion_edits.between(old, new)
    assert len(edits) == notion_edits.MAX_EDITS and apply(old, edits) == new
