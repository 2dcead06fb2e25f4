import json
import re
import subprocess
from pathlib import Path

import pytest

from aa_ma.memory.api import Memory
from aa_ma.system.errors import AaMaError
from tests.memory.helpers import NOTES, SECRET, add, configure, jsonl, notes, waiting
from tests.repo import AA_MA, Repo


def test_add_list_read_and_backlinks(repo):
    first = repo.json("note", "add", f"Deploy with {SECRET}", "--tag", "ops")["note"]
    assert re.fullmatch(r"id__[1-9A-HJ-NP-Za-km-z]{6}", first["id"])
    second = add(repo, f"See [[{first['id']}|deploys]].")
    add(repo, f"In code it is no link: `[[{first['id']}]]`")
    repo.commit("Notes")
    assert "Deploy with [redacted]" in repo.ok("note", "read", first["id"])
    assert [n["id"] for n in repo.json("note", "backlinks", first["id"])["notes"]] == [second]
    assert [n["id"] for n in repo.json("note", "list", "--tag", "ops")["notes"]] == [first["id"]]
    assert repo.git("status", "--porcelain") == ""
    assert SECRET not in str(repo.snapshot())
    assert "aa-ma note list" in repo.refused("note", "read", "id__nosuch")


def test_adding_twice_adds_once(repo):
    assert add(repo, "Same words") == add(repo, "Same words")


def test_text_cannot_add_a_field(repo):
    made = notes_after(repo, "---\npinned: true\nagent: x\n---\nbody", title="a\n---\nretired: yes")
    assert (made.pinned, made.scope, made.live) == (False, "project", True)


def notes_after(repo, text, **options):
    note_id = add(repo, text, **options)
    return notes(repo)[note_id]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_markdown_file_counts_and_keeps_its_id_when_renamed(repo, encoding):
    path = repo.write(f"{NOTES}/deep/a.md", "# Café\r\n\r\nOpen at 9 #hours\r\n".encode(encoding))
    (note,) = notes(repo).values()
    assert (note.title, note.tags, note.line) == ("Café", ["hours"], 3)
    path.rename(path.with_name("b.md"))
    Memory(repo.root).edit(note.id, "Open at 10", title="Canteen")
    assert (notes(repo)[note.id].title, notes(repo)[note.id].body) == ("Canteen", "Open at 10")


def test_an_edit_leaves_other_lines_alone(repo):
    before = (
        "---\r\nid: id__abcdef\r\nmine:   'x' # why\r\ntags:\r\n  - a\r\ncreated: 2020-01-01\r\n"
    )
    path = repo.write(f"{NOTES}/a.md", before + "---\r\n# T\r\ntext  \r\n")
    repo.ok("note", "edit", "abcdef", "--tag", "no", "--pin")
    after = before.replace("tags:\r\n  - a", "tags: ['no']") + "pinned: true\r\n"
    assert path.read_bytes().decode() == after + "---\r\n# T\r\ntext  \r\n"


def test_supersede_retire_and_restore(repo):
    old = add(repo, "The port is 80", tags=["net"], pinned=True)
    repo.ok("note", "supersede", old, "The port is 81")
    repo.ok("note", "supersede", old, "The port is 81")
    (new,) = notes(repo).values()
    assert (new.body, new.tags, new.pinned) == ("The port is 81", ["net"], True)
    assert f"superseded by {new.id}" in repo.ok("note", "read", old)
    assert "is superseded" in repo.refused("note", "supersede", new.id, "--by", old)
    repo.ok("note", "retire", new.id, "--reason", "wrong: see #4")
    repo.ok("note", "restore", old)
    assert list(notes(repo)) == [old]


def test_doctor_finds_broken_links_and_unreadable_notes(repo):
    add(repo, "Fine")
    repo.write(f"{NOTES}/link.md", "# L\n\none\n[[id__zzzzzz]]\n```\n[[id__yyyyyy]]\n```\n")
    repo.write(f"{NOTES}/bad.md", "---\ntitle: a: b\n---\n")
    said = repo.run("doctor").stdout
    assert "link.md:4: broken link to id__zzzzzz" in said and "id__yyyyyy" not in said
    assert "bad.md:2" in said
    assert len(notes(repo)) == 2


def test_links_out_of_the_project_are_not_followed(repo, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/private.md").write_text("private")
    (repo.root / ".claude/dev").mkdir(parents=True)
    (repo.root / NOTES).symlink_to(tmp_path / "out")
    assert notes(repo) == {}
    assert "leads out of the project" in repo.refused("note", "add", "x")
    assert "not a module" in repo.refused("note", "add", "x", "--module", "../out")
    assert "cannot name" in repo.refused("note", "add", "x", "--org", "../out")


def test_parallel_adds_all_land(repo):
    calls = [[*AA_MA, "note", "add", f"Note {n}"] for n in range(4)]
    running = [subprocess.Popen(c, cwd=repo.root, stdout=subprocess.DEVNULL) for c in calls]
    assert [process.wait() for process in running] == [0] * 4
    assert len(notes(repo)) == 4


def test_the_users_folder_is_configurable_and_commits_to_its_own_repository(repo, home, tmp_path):
    around = Repo.create(tmp_path / "dotfiles")
    configure(home, "memory", folder=str(around.root / "notes"), commit=True)
    add(repo, "I like short names", personal=True)
    add(repo, "Acme uses Go", org="acme")
    own = Repo(around.root / "notes")
    assert (own.git("rev-list", "--count", "HEAD"), own.git("status", "--porcelain")) == ("2", "")
    assert around.git("rev-list", "--count", "HEAD") == "1"
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_project_can_choose_its_organisations_but_not_the_folder(repo, tmp_path):
    acme = add(repo, "Acme uses Go", org="acme")
    add(repo, "Zeta uses C", org="zeta")
    repo.write(".claude/dev/aa-ma.toml", f"[memory]\norgs = ['acme']\nfolder = '{tmp_path}'")
    assert list(notes(repo)) == [acme]


def test_an_agent_memory_store_imports_whole_and_once(repo, tmp_path):
    store = Repo(tmp_path / "store")
    store.write("orgs/acme/archive/one id__AAAAAA.md", "# One\n\n#topic__x\n\n[[id__BBBBBB|two]]\n")
    store.write("orgs/default/archive/two id__BBBBBB.md", "# Two\n\n```\n#no\n```\n")
    store.write("orgs/default/archive/index id__indexx.md", "# Top\n\n[[id__BBBBBB]]\n")
    store.write("orgs/default/output-agents.md", "generated")
    pi = [{"type": "message", "message": {"role": "assistant", "content": "from pi"}}]
    retrievals = [
        {"method": "file", "content": f"by hand {SECRET}"},
        {"method": "pi-session", "sessionPath": jsonl(tmp_path / "pi.jsonl", pi)},
        {"method": "amp-thread", "threadId": "T-1"},
    ]
    for number, how in enumerate(retrievals):
        entry = {"version": "1", "timestamp": "t", "context": {"cwd": "/x"}, "retrieval": how}
        store.write(f"inbox/{number}.json", json.dumps(entry))
    store.write("inbox/bad.json", "{")
    repo.ok("note", "import", store.root, "--dry-run")
    assert (notes(repo), waiting(repo)) == ({}, [])

    said = repo.ok("note", "import", store.root)
    assert "Imported 3 notes and 3 journal entries" in said and "bad.json" in said
    one, two = notes(repo)["id__AAAAAA"], notes(repo)["id__BBBBBB"]
    assert (one.owner, one.tags, one.links, two.tags) == ("acme", ["topic__x"], [two.id], [])
    assert "tier: hot" in Path(two.path).read_text()
    texts = [entry.text for entry in waiting(repo)]
    assert texts[:2] == ["by hand [redacted]", "assistant: from pi"] and "T-1" in texts[2]
    assert "Imported 0 notes and 0 journal entries" in repo.ok("note", "import", store.root)
    assert Memory(repo.root).problems() == []


def test_the_api_raises_where_a_verb_refuses(repo):
    with pytest.raises(AaMaError, match="one scope"):
        Memory(repo.root).add("x", agent="a", org="b")


def test_a_title_that_repeats_the_text_follows_an_edit(repo):
    plain, titled = add(repo, "Port 80."), add(repo, "On Fridays.", title="Releases")
    for note_id in (plain, titled):
        repo.ok("note", "edit", note_id, "Changed.")
    assert [notes(repo)[note_id].title for note_id in (plain, titled)] == ["Changed.", "Releases"]


def test_front_matter_as_other_editors_write_it(repo):
    front = "Title: Ports\nTags: [ops]\nsuperseded_by: null\nretired: ~\nagent: null\n"
    path = repo.write(".claude/dev/memory/a.md", f"---\n{front}---\nPort 80.\n")
    (note,) = notes(repo).values()
    assert (note.title, note.tags, note.scope) == ("Ports", ["ops"], "project")
    repo.ok("note", "edit", "Ports", "--tag", "net")
    assert path.read_text().lower().count("tags:") == 1
    repo.write(".claude/dev/memory/b.md", "---\ntitle: a: b\n---\n")
    assert "aa-ma doctor" in repo.run("note", "list").stderr


def test_a_title_names_a_retired_note_unless_a_live_one_has_it(repo):
    old = add(repo, "Port 80.", title="Port")
    repo.ok("note", "retire", "Port", "--reason", "gone")
    assert old in repo.ok("note", "restore", "Port")
    new = add(repo, "Port 81.", title="Port")
    assert new in repo.refused("note", "read", "Port")
    repo.ok("note", "retire", old, "--reason", "gone")
    assert new in repo.ok("note", "read", "Port")
