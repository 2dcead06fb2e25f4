"""A verb for notes or reports that is killed at any point leaves its change whole or absent."""

import itertools
import json
import re
import shutil

import pytest

from aa_ma.memory.notes.note import ID
from aa_ma.system.files import TEMP_SUFFIX
from tests.faults import forked
from tests.memory.helpers import AGENT

OLD = "---\nid: id__AAAAAA\n---\n# Old\n\nPort 80.\n"
OTHER = "---\nid: id__BBBBBB\n---\n# Other\n\nSee [[id__AAAAAA|Old]].\n"
MERGE = [{"action": "merge", "ids": ["Old", "Other"], "title": "Both", "body": "Port 80."}]
QUEUED = {"retrieval": {"method": "inline", "content": "A waiting entry."}}
DISCLOSE, LEARN = ("disclose",), ("learn", "--project-agents")

# The verb, and the one that comes before it.
CASES = {
    "add": (("note", "add", "New."), DISCLOSE),
    "add personal": (("note", "add", "New.", "--personal"), None),
    "edit": (("note", "edit", "Old", "Port 81.", "--title", "Renamed"), DISCLOSE),
    "supersede": (("note", "supersede", "Old", "Port 81."), DISCLOSE),
    "retire": (("note", "retire", "Old", "--reason", "r"), DISCLOSE),
    "import": (("note", "import", "store"), None),
    "capture": (("capture", "many words " * 2000), None),
    "defrag": (("defrag", "--file", "merge.json"), DISCLOSE),
    "disclose": (DISCLOSE, ("note", "add", "In a module.", "--module", "store")),
    "init": (("init",), None),
    "learn": (LEARN, None),
    "unlearn": (("learn", "--undo"), LEARN),
    "export": (("export", "--out", "docs"), None),
    "report": (("report", "--out", "page.html"), None),
}


@pytest.fixture
def project(demo, home):
    demo.write(".claude/dev/memory/old-id__AAAAAA.md", OLD)
    demo.write(".claude/dev/memory/other.md", OTHER)
    demo.write("merge.json", json.dumps(MERGE))
    demo.write("store/orgs/acme/archive/tip-id__CCCCCC.md", "# Tip\n\nWords.\n")
    demo.write("store/inbox/one.json", json.dumps(QUEUED))
    for agents, notes in ((demo.root, ".claude/dev/memory"), (home, ".local/share/aa-ma/notes")):
        demo.write(agents / ".claude/agents/reviewer.md", AGENT)
        demo.write(agents / notes / "lesson.md", f"---\nagent: reviewer\n---\nMind {notes}.\n")
    return demo


def state(repo, home):
    """The shape of each file that holds something: ids and times differ from run to run."""
    kept = [
        *repo.snapshot(),
        *repo.root.glob(".git/aa-ma-memory/journal/*"),
        *(path for part in (".claude", ".local/share") for path in (home / part).rglob("*.md")),
        *home.glob(".local/state/aa-ma/learning-undo.json"),
    ]
    return sorted(
        (re.sub(rf"{ID}|\d{{19}}", "", str(path)), len(data.split()), data.count(b"\n"))
        for path in kept
        if not path.name.endswith(TEMP_SUFFIX) and (data := path.read_bytes())
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_whole_or_absent(project, home, tmp_path, name):
    argv, before = CASES[name]
    assert not before or forked.run(project, *before)[0] == 0
    copies = {
        top: shutil.copytree(top, tmp_path / f"at-{top.name}") for top in (project.root, home)
    }

    def reset():
        for top, copy in copies.items():
            shutil.rmtree(top)
            shutil.copytree(copy, top)

    absent = state(project, home)
    assert forked.run(project, *argv)[0] == 0
    whole = state(project, home)
    assert absent != whole
    for number in itertools.count():
        reset()
        code, said = forked.run(project, *argv, fault=forked.kill_at(number))
        if code != -9:
            break
        if state(project, home) not in (absent, whole):
            assert "Recovered" in forked.run(project, "note", "list")[1], number
            assert state(project, home) == absent, number
            if number % 4 == 0:
                assert forked.run(project, *argv)[0] == 0
                assert state(project, home) == whole, number
    assert code == 0 and number > 1, said
