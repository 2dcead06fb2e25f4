from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.mirrors import receipts, render, stamp
from tests.providers import specs
from tests.providers.service import Request
from tests.repo import needs_shared

PIECES = ["word", " ", "\n", "```", "`", "<b>", "<!--", "-->", "- [x] ", "\\", "_", "😀", "1. "]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_renders_and_keeps_its_stamp(text):
    mark = stamp.Stamp(
        stamp.short(text), stamp.NOTHING, stamp.Version(*["a" * 10] * 2, 7, *["b" * 10] * 2)
    )
    (part,) = render.parts(render.markdown(text))
    assert stamp.read(mark.on(part)) == mark
    assert "<!--" in text or part.count("word") == text.count("word")


def test_code_is_sent_as_it_is():
    text = "`<b>` and\n```html\n<b>\n- [x] done\n<!-- kept -->\n```"
    assert render.markdown(text) == text


def test_a_cut_inside_a_code_block_closes_and_reopens_it():
    first, second = render.parts("````text\n" + "line\n" * 1000 + "````\nAfter.")
    assert first.endswith("line\n````") and second.startswith("````\nline")
    assert (first + second).count("line") == 1000


def test_one_huge_line_is_split_without_loss():
    parts = render.parts("😀" * 100_000)
    assert max(map(len, parts)) <= render.MAX_CHARACTERS + 1
    assert "".join(parts).count("😀") == 100_000


def test_a_log_becomes_a_list_without_its_comments():
    log = "# Log\n[10:00] START <!-- id:g2 -->\n<!-- Archived -->\n[10:05] END\n"
    assert render.log(log) == "# Log\n- [10:00] START\n- [10:05] END"


def test_a_comment_that_a_service_drops_is_no_change_of_wording():
    assert receipts.wording_digest("See `<!-- this -->`.") == receipts.wording_digest("See ``.")


def test_a_ticked_box_is_a_change_of_wording():
    assert receipts.wording_digest("- ☐ Ship") != receipts.wording_digest("- ☑ Ship")


@needs_shared
def test_the_stand_ins_do_reject_a_request_that_breaks_the_specs():
    def violations(names, method, path, query=None, body=None):
        return specs.violations(names, Request(method, path, query or {}, {}, body, 0))

    docs, page = "/api/v3/workspaces/1/docs", "/v1/pages/1f2e3d4c-5b6a-4798-8695-a4b3c2d1e0ff"
    assert not violations(specs.CLICKUP, "GET", docs, {"limit": "100"})
    assert violations(specs.CLICKUP, "GET", docs, {"limit": "101"})
    assert violations(specs.CLICKUP, "GET", docs, {"name": "demo"})
    assert violations(specs.CLICKUP, "DELETE", f"{docs}/d/pages/p")
    assert violations(specs.CLICKUP, "PUT", "/api/v2/task/t", body={"assignees": [1]})
    assert violations(specs.NOTION, "GET", f"{page}/markdown") == ["Notion-Version is missing"]
    assert violations(specs.NOTION, "POST", "/v1/pages", body={"properties": {}})
