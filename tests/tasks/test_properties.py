"""For any roadmap and any text: `done` changes only its own lines, and what it wrote reads back."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from aa_ma.cli import app
from aa_ma.system.project import Project
from aa_ma.system.text import printable
from aa_ma.tasks import context_log, escape, find
from tests.repo import Repo

NASTY = [
    *("\n", "\r\n", "\u2028", " ", "`", "```", "~~~", "<!--", "-->", "<b>", "\\", "&lt;", "&#10;"),
    *("## Milestone 9: x", "### Task 9.1: y", "- Status: COMPLETE", "**Gate:** SOFT", "- [x] z"),
    *("## [2026-01-01] GATE APPROVAL: M1", "[2026-01-01T00:00] STEP COMPLETE", " — Step: 9"),
    *("[superseded: 2026-01-01 by x]", "<<<<<<< HEAD", "1. ", "> ", "---", "| a |", "#", "é中↵"),
]
texts = (
    st.lists(st.sampled_from(NASTY) | st.text(max_size=4), min_size=1, max_size=6)
    .map("".join)
    .filter(lambda text: printable(text).strip())
)
styles = st.sampled_from(["- {}: {}", "* **{}:** {}", "**{}**: {}", "{}: {}", "  - {}: {}"])
extras = st.sampled_from(
    ["", "\nProse.\n", "Prose.", "\n```\n- Status: DONE\n```", "<!-- - Status: DONE -->", "\n---"]
)
results = st.sampled_from([None, "", "[pending]", "earlier work", "\n      - nested"])


@st.composite
def blocks(draw, heading, is_step):
    style = draw(styles)
    pairs = [("Status", draw(st.sampled_from([None, "PENDING", "todo (soon)", "⏳ ACTIVE"])))]
    pairs += [("Mode", "AFK"), ("Odd-Field", draw(st.sampled_from([None, "kept"])))]
    pairs += [("Result Log", draw(results))] * is_step
    lines = [style.format(*pair) for pair in draw(st.permutations(pairs)) if pair[1] is not None]
    return "\n".join([heading, *[""] * draw(st.integers(0, 1)), *lines, draw(extras), ""])


@st.composite
def roadmaps(draw):
    found = {}
    for m in range(1, draw(st.integers(1, 3)) + 1):
        found[str(m)] = draw(blocks(f"## Milestone {m}: Part", False))
        for s in range(1, draw(st.integers(1, 3)) + 1):
            found[f"{m}.{s}"] = draw(blocks(f"### Step {m}.{s}: Work", True))
    return found


def words(text):
    return printable(" ".join(text.splitlines())).split()


@pytest.mark.slow
@settings(max_examples=150)
@given(roadmaps(), texts, st.sampled_from(["\n", "\r\n"]), st.data())
def test_done_is_surgical_and_reads_back(tmp_path, monkeypatch, parts, text, newline, data):
    shutil.rmtree(tmp_path / ".claude", ignore_errors=True)
    monkeypatch.chdir(tmp_path)
    repo = Repo(tmp_path)
    repo.old_task("demo", "".join(parts.values()).replace("\n", newline))
    step = data.draw(st.sampled_from([key for key in parts if "." in key]))
    before = find.select(Project(tmp_path), None)
    old = {item.id: item for item in before.roadmap.items()}

    assert app.run(["done", step, f"--result={text}", f"--fact={text}", f"--decision={text}"]) == 0

    task = before.reload()
    assert task.roadmap.problems == []
    new = {item.id: item for item in task.roadmap.items()}
    assert list(new) == list(old)
    lines = task.data("tasks").decode().split(newline)
    starts = [item.line - 1 for item in new.values()] + [len(lines) - 1]
    for key, start, end in zip(new, starts, starts[1:], strict=False):
        if key not in (step, step.partition(".")[0]):
            assert "\n".join([*lines[start:end], ""]) == parts[key]
        else:
            assert new[key].mode == "AFK"
            kept = [
                x for x in parts[key].split("\n")[:-1] if "Status" not in x and "Result" not in x
            ]
            assert set(kept) <= set(lines[start:end])
    assert (new[step].status, new[step[0]].status) == ("COMPLETE", "ACTIVE")
    assert words(new[step].result)[-len(words(text)) :] == words(text)
    assert ("earlier work" in new[step].result) == ("earlier work" in parts[step])
    assert [(words(f.text), f.superseded) for f in task.reference.facts] == [(words(text), "")]
    assert [words(context_log.decision_text(entry)) for entry in task.context_log.entries] == [
        words(text)
    ]
    assert [event.kind for event in task.events()] == ["GATES RECORDED", "STEP COMPLETE"]


@settings(max_examples=500)
@given(texts, texts)
def test_stored_text_is_only_text(first, second):
    stored = f"- {escape.inline(first)} {escape.inline(second)}"
    tokens = MarkdownIt().parse(stored)
    assert [token.type for token in tokens[2:-2]] == ["paragraph_open", "inline", "paragraph_close"]
    assert not any(child.type == "html_inline" for child in tokens[3].children)
    assert words(escape.plain(escape.inline(first))) == words(first)


def test_an_earlier_result_with_no_bullet_is_kept(repo):
    step = "### Step 1.1: Work\nMode: AFK\nResult Log: earlier work\n"
    repo.old_task("demo", f"## Milestone 1: Part\n\n{step}")
    repo.ok("done", "1.1", "--result", "later work")
    result = find.select(Project(repo.root), None).roadmap.steps[0].result
    assert "earlier work" in result and "later work" in result
