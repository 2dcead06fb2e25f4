"""Notes, their blocks and the journal, as 0.1.1 left them."""

import json

from aa_ma.memory.api import Memory
from tests.released import stored
from tests.repo import Repo


def journal(repo):
    keys = ("id", "time", "source", "origin", "text", "turns")
    return [{key: getattr(entry, key) for key in keys} for entry in Memory(repo.root).journal()]


def test_notes_of_each_scope_keep_their_ids(project, recorded):
    def by_id(notes):  # these two follow the calendar
        return {note["id"]: note | {"tier": "", "updated": ""} for note in notes}

    notes = project.json("note", "list", "--all")["notes"]
    assert stored.differences(by_id(recorded["notes"]), by_id(notes)) == []
    assert len(notes) == len(recorded["notes"])


def test_blocks_are_updated_in_place(project, top):
    blocks = {
        project.root / "AGENTS.md": ("Release day", "Releases go out on Fridays."),
        project.root / "lib/CLAUDE.md": ("The library holds no state.",) * 2,
        top / "home/.claude/agents/reviewer.md": ("Read the tests first.",) * 2,
    }
    for path, (title, old) in blocks.items():
        assert old in path.read_text("utf-8")
        Memory(project.root).edit(title, f"No longer so in {path.stem}.")
    project.ok("disclose")
    project.ok("learn")
    for path, (_, old) in blocks.items():
        text = path.read_text("utf-8")
        assert f"No longer so in {path.stem}." in text and old not in text
        assert text.count(":start -->") == 1


def test_a_module_is_stale_only_once_it_changes(project):
    def about_the_module():
        return [problem for problem, _ in Memory(project.root).problems() if "lib" in problem]

    assert about_the_module() == []
    project.write("lib/café.txt", "two\n")
    assert about_the_module()


def test_learning_is_undone_byte_for_byte(project, top):
    project.ok("learn", "--undo")
    agent = (top / "home/.claude/agents/reviewer.md").read_bytes()
    assert agent == b"---\nname: reviewer\ndescription: Reviews code\n---\nBe brief."


def test_turns_that_were_learnt_from_cost_no_second_model_call(project, top):
    calls = stored.enable_learning(top / "home")
    session = {"session_id": "ended", "transcript_path": str(top / "home/session.jsonl")}
    project.hook("Stop", last_assistant_message="The imports are next.", **session)
    assert not calls.exists()
    turn = {"type": "user", "uuid": "later", "message": {"content": "Something new."}}
    with open(session["transcript_path"], "a") as transcript:
        print(json.dumps(turn), file=transcript)
    project.hook("Stop", last_assistant_message="The imports are next.", **session)
    prompt = calls.read_text("utf-8")
    assert "Something new." in prompt and "The imports are next." not in prompt


def test_the_journal_is_listed_and_can_be_consolidated(project, recorded):
    assert journal(project) == recorded["journal"]
    assert "The café opens at nine." in project.ok("consolidate", "--prompt")
    *used, left = recorded["journal"]
    Memory(project.root).consolidate({"notes": [], "entries": [entry["id"] for entry in used]})
    assert journal(project) == [left]


def test_nothing_is_captured_twice(project, recorded, top):
    project.ok("capture", "The café opens at nine.")
    project.ok("capture", "Déjà consolidated.")  # known from the ledger
    project.ok("capture", "--from", "codex", json.dumps(recorded["codex"]))
    project.ok("capture", "--from", "claude", "--file", top / "home/session.jsonl")
    assert journal(project) == recorded["journal"]
    project.ok("capture", "Something new.")
    assert journal(project)[:-1] == recorded["journal"]


def test_the_journal_of_a_project_with_no_tasks_is_found(top):
    texts = [entry["text"] for entry in journal(Repo(top / "no-tasks"))]
    assert texts == ["Kept outside the project."]
