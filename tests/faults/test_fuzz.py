"""Whatever is in a file or a payload, a call ends with an answer or a refusal."""

import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.hosts.claude import transcript
from aa_ma.hosts.hooks.payload import HANDLERS
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import context_log, provenance, reference, roadmap
from tests.faults import forked
from tests.repo import DRAFT
from tests.tasks.test_properties import NASTY

PIECES = [
    *NASTY,
    *("\n## Milestone ", "\n### Step ", "\n## Phase 1: ", "\n- [ ] ", "\n  - ", "\n\t", "1", "1.1"),
    *(
        "\n- Dependencies: ",
        "\n- Status: ",
        "\n- Complexity: ",
        "\n**Acceptance:**",
        "\n#### ",
        "-",
    ),
    *("\n```yaml checks\n", "&#99999999;", "&#55296;", "&#0;", "9" * 5000, "\x00", "\ufeff", ":"),
    *(
        "\n[9999-99-99T99:99] ",
        "\n[0001-01-01T00:00] ",
        "GATES RECORDED — Hard: ",
        "[valid: 2026-13-45]",
    ),
]
scraps = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
splices = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), scraps), min_size=1, max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | scraps,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(scraps, inner, max_size=2),
    max_leaves=3,
)


def mangled(text, edits):
    for place, cut, scrap in edits:
        start = int(place * len(text))
        text = text[:start] + scrap + text[start + cut :]
    return text


def survives(repo, *argv, **options):
    code, said = forked.run(repo, *argv, **options)
    assert code in (0, 1) and "internal error" not in said, (argv, said)
    return said


@pytest.mark.slow
@settings(max_examples=400)
@given(splices)
def test_readers(edits):
    text = mangled(DRAFT, edits).replace("\r", "\n").replace("\0", "")
    lines = text.count("\n") + 1
    try:
        found = roadmap.read(text, "file")
    except AaMaError:
        return
    assert found.milestones or found.problems
    places = [*found.items(), *found.problems, *reference.read(text).facts, *provenance.read(text)]
    assert all(1 <= place.line <= lines for place in [*places, *context_log.read(text).entries])


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["tasks", "reference", "context-log", "provenance", "tests", "plan"]
)
def test_verbs_on_a_mangled_task(demo, kind):
    demo.reach_gate()
    demo.approve("2")
    sound = demo.snapshot()

    @settings(max_examples=25)
    @given(splices)
    def attempt(edits):
        for path, data in sound.items():
            path.write_bytes(data)
        demo.write(demo.path(kind), mangled(demo.read(kind), edits))
        for call in ("status", "brief", "lint", "search greet", "report", "audit", "fact x"):
            survives(demo, *call.split())

    attempt()


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["new x --from draft.md", "import draft.md --name x"])
def test_drafts_and_imports(repo, verb):
    @settings(max_examples=60)
    @given(splices)
    def attempt(edits):
        shutil.rmtree(repo.root / ".claude", ignore_errors=True)
        repo.write("draft.md", mangled(DRAFT, edits))
        survives(repo, *verb.split(), "--no-commit")
        for task in json.loads(survives(repo, "status", "--json"))["tasks"]:
            assert task["milestones"]

    attempt()


KEYS = """session_id transcript_path prompt_id source trigger reason command_args tool_input
tool_response compact_summary last_assistant_message background_tasks"""


@pytest.mark.slow
@pytest.mark.parametrize("event", HANDLERS)
def test_hook_payloads(demo, event):
    name, _, tool = event.partition(":")
    given_to_tool = {"command": "git commit -m x", "file_path": str(demo.path("tasks"))}
    payload = {"hook_event_name": name, "tool_name": tool, "tool_input": given_to_tool}
    payload |= {"session_id": "s1", "command_name": "aa-ma:aa-ma-approve"}

    @settings(max_examples=20)
    @given(st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4))
    def attempt(odd):
        code, said = forked.run(demo, "hook", stdin=json.dumps(payload | odd))
        assert code == 0 and "hook failed" not in said, said

    attempt()


@pytest.mark.parametrize("stdin", ["", "[]", "{", "[" * 100_000, '{"hook_event_name": {}}'])
def test_hook_input_that_is_no_payload(demo, stdin):
    assert forked.run(demo, "hook", stdin=stdin)[0] == 0


@pytest.mark.parametrize(
    "line",
    ["- Status: " + "[ ]" * 100, "- Status: DONE" + " " * 300_000 + "!", "- " * 5000 + "x"],
    ids=["boxes", "spaces", "nesting"],
)
def test_lines_that_could_take_for_ever(line):
    found = roadmap.read(f"## M1: a\n{line}\n\n## M2: b\n", "file")
    assert len(found.milestones) == 2 or re.search("too deeply", str(found.problems))


blocks = st.dictionaries(
    st.sampled_from(["type", "text", "name", "input"]),
    st.sampled_from(["text", "tool_use", "Edit", {"file_path": 3}]) | values,
)
entries = st.fixed_dictionaries(
    {"type": st.sampled_from(["user", "assistant", "last-prompt"]) | values},
    optional={
        "uuid": values,
        "message": values | st.fixed_dictionaries({"content": values | st.lists(blocks)}),
    },
)


@settings(max_examples=200)
@given(st.lists(entries.map(json.dumps) | scraps, max_size=5))
def test_transcripts(tmp_path, lines):
    last = json.dumps({"type": "user", "message": {"content": "the request"}})
    path = tmp_path / "transcript.jsonl"
    path.write_text("\n".join([*lines, last, last[:20]]), "utf-8")
    assert transcript.read(path)[-1].text == "the request"
