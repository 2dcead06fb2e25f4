import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from aa_ma.search import index, results
from aa_ma.system.project import Project
from tests.search.test_search import NOTES, hits, names, write_notes

INDEX = ".aa-ma/search.db"


def texts(repo, query):
    found = results.search(Project(repo.root), results.Request([query]), print)
    return [hit.text for hit in found.hits]


def test_it_follows_edits_moves_and_branch_switches(repo):
    write_notes(repo, one="walrus")
    repo.commit("A note")
    assert names(repo, "walrus") == ["one"]
    repo.git("switch", "-qc", "other")
    (repo.root / NOTES / "one.md").unlink()
    write_notes(repo, two="walrus", three="badger")
    repo.commit("Other notes")
    assert sorted(names(repo, "walrus badger")) == ["three", "two"]
    repo.git("switch", "-q", "main")
    assert names(repo, "walrus badger") == ["one"]
    assert repo.git("status", "--porcelain") == ""


def test_an_edit_that_keeps_the_size_and_every_time_is_seen(repo, monkeypatch):
    path = repo.write(f"{NOTES}/one.md", "walrus")
    frozen, real = path.stat(), os.stat
    monkeypatch.setattr(os, "stat", lambda p, **k: frozen if p == str(path) else real(p, **k))
    assert texts(repo, "walrus") == ["walrus"]
    path.write_text("badger")
    assert texts(repo, "walrus badger") == ["badger"]


def test_a_settled_file_is_not_read_again_until_it_changes(repo, monkeypatch):
    monkeypatch.setattr(index, "_YOUNG_NS", -(10**12))
    path = repo.write(f"{NOTES}/one.md", "walrus")
    assert texts(repo, "walrus") == ["walrus"]
    with monkeypatch.context() as patch:
        patch.delattr(index, "_refresh")
        assert texts(repo, "walrus") == ["walrus"]
    path.write_text("a badger")
    assert texts(repo, "walrus badger") == ["a badger"]


def drop_table(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE terms")


def other_version(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DELETE FROM terms; PRAGMA user_version = 7")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"junk" * 5000),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x")),
        drop_table,
        other_version,
    ],
)
def test_a_damaged_index_is_rebuilt(repo, damage):
    write_notes(repo, one="walrus")
    hits(repo, "walrus")
    damage(repo.root / INDEX)
    assert names(repo, "walrus") == ["one"]
    with closing(sqlite3.connect(repo.root / INDEX)) as db:
        assert db.execute("SELECT count(*) FROM terms").fetchone() == (1,)


def test_it_answers_afresh_where_the_index_cannot_be_written(repo, monkeypatch):
    write_notes(repo, one="walrus")
    hits(repo, "walrus")
    stored = (repo.root / INDEX).read_bytes()
    write_notes(repo, one="badger")
    connect = sqlite3.connect

    def read_only(name, **options):  # file modes would not stop root
        name = f"file:{name}?mode=ro" if name.endswith(".db") else name
        return connect(name, **options | {"uri": True})

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert texts(repo, "walrus badger") == ["badger"]
    assert (repo.root / INDEX).read_bytes() == stored


def test_it_answers_where_a_folder_has_the_name_of_the_index(repo):
    write_notes(repo, one="walrus")
    (repo.root / INDEX).mkdir(parents=True)
    assert names(repo, "walrus") == ["one"]


def test_nothing_is_written_into_a_project_without_tasks_or_notes(repo, home):
    assert repo.ok("search", "walrus").startswith("No hits.")
    (home / ".local/share/aa-ma/notes").mkdir(parents=True)
    (home / ".local/share/aa-ma/notes/mine.md").write_text("walrus")
    assert names(repo, "walrus") == ["mine"]
    assert not (repo.root / ".aa-ma").exists()


def test_what_cannot_be_read_is_named_and_hides_nothing_else(demo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.md").write_text("walrus outside")
    folder = demo.path("plan").parent
    (folder / "link.md").symlink_to(tmp_path / "outside/private.md")
    (folder.parent / "linked").symlink_to(tmp_path / "outside")
    demo.write(folder / "binary.md", b"walrus\0")
    demo.write(folder / "wide.md", "walrus\r\nwide".encode("utf-16"))
    for _ in range(2):
        found = demo.json("search", "walrus")
        assert [hit["text"] for hit in found["hits"]] == ["walrus\nwide"]
        assert len(found["problems"]) == 3
    assert "binary.md is not a text file" in demo.run("search", "walrus").stderr


def test_a_copied_project_does_not_answer_for_the_original(repo, tmp_path):
    write_notes(repo, one="walrus")
    hits(repo, "walrus")
    copy = repo.copy(tmp_path / "copy")
    shutil.rmtree(repo.root / NOTES)
    assert [hit["path"] for hit in hits(copy, "walrus")] == [f"{NOTES}/one.md"]
    assert hits(repo, "walrus") == []


def test_a_long_first_indexing_shows_progress_and_parallel_calls_agree(repo):
    write_notes(repo, **{f"n{n}": f"word{n}" for n in range(600)})
    with ThreadPoolExecutor(3) as pool:
        calls = list(pool.map(lambda _: repo.run("search", "word7"), range(3)))
    assert {call.stdout for call in calls} == {f"{NOTES}/n7.md:1 n7\n  word7\n"}
    assert any("Indexing: 0 of 600 files" in call.stderr for call in calls)
    assert any(call.stderr.endswith("Indexed 600 files.\n") for call in calls)
