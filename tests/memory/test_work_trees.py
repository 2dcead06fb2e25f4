"""All work trees of a repository share one journal."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from aa_ma.memory.api import Memory
from aa_ma.system import lock
from tests.faults import forked
from tests.memory.helpers import NOTES, add, notes, transcript, waiting
from tests.repo import Repo

COMMON = ".git/aa-ma-memory"


@pytest.fixture
def tree_of(tmp_path_factory):
    def make(repo):
        path = tmp_path_factory.mktemp("trees") / "tree"
        repo.git("worktree", "add", "-q", "--detach", path)
        return Repo(path)

    return make


def texts(repo):
    return [entry.text for entry in waiting(repo)]


def proposal(repo, title, entries):
    given = {"notes": [{"title": title, "body": f"About {title}."}], "entries": entries}
    return repo.write(".aa-ma/proposal.json", json.dumps(given))


def test_captures_outlive_their_work_tree(demo, tree_of, tmp_path):
    tree = tree_of(demo)
    tree.ok("capture", "By hand")
    tree.hook("SessionEnd", transcript_path=transcript(tmp_path / "t.jsonl", "By a hook"))
    demo.git("worktree", "remove", tree.root)
    assert texts(demo) == ["By hand", "user: By a hook"]


def test_a_capture_outlives_its_work_tree_in_a_project_with_no_task(repo, tree_of):
    tree = tree_of(repo)
    tree.ok("capture", "By hand")
    repo.git("worktree", "remove", tree.root)
    assert texts(repo) == ["By hand"]


def test_what_a_removed_work_tree_consolidated_is_not_captured_again(demo, tree_of):
    tree = tree_of(demo)
    Memory(tree.root).consolidate({"notes": [], "entries": Memory(demo.root).capture("Once")})
    demo.git("worktree", "remove", tree.root)
    assert "already" in demo.ok("capture", "Once") and texts(demo) == []


def test_each_project_in_a_repository_has_its_own_journal(repo, tree_of):
    folders = ("", "a/app", "b/app")
    for folder in folders:
        Repo(repo.root / folder).write(f"{NOTES}/note.md", "Words.\n")
    repo.commit("Three projects")
    tree = tree_of(repo)
    for folder in folders:
        tree.ok("capture", f"In /{folder}", cwd=folder)
    repo.git("worktree", "remove", tree.root)
    for folder in folders:
        assert texts(Repo(repo.root / folder)) == [f"In /{folder}"]


@pytest.mark.parametrize("git", ["missing", "unwritable"])
def test_without_gits_folder_the_journal_is_in_the_project(repo, git):
    if git == "missing":
        shutil.rmtree(repo.root / ".git")
    else:
        repo.write(COMMON, "a file in the way stops even root")
    add(repo, "A note")
    memory = Memory(repo.root)
    ids = memory.capture("Words")
    assert len(list(repo.root.glob(".aa-ma/memory/journal/*.json"))) == 1
    memory.consolidate({"notes": [], "entries": ids})
    assert texts(repo) == [] and memory.capture("Words") == []


def test_the_journal_is_not_among_the_files_to_stage(demo):
    ids = Memory(demo.root).capture("Words")
    said = demo.ok("consolidate", "--file", proposal(demo, "Port", ids))
    assert f"`--stage {NOTES}`" in said


def test_two_work_trees_at_once_consolidate_an_entry_once(demo, tree_of, tmp_path):
    ids = Memory(demo.root).capture("Words")
    trees = [demo, tree_of(demo)]

    def consolidate(tree):
        # With two state folders they share no lock but the journal's.
        env = {"XDG_STATE_HOME": str(tmp_path / f"state-{trees.index(tree)}"), "PYTHONUTF8": "1"}
        return tree.ok("consolidate", "--file", proposal(tree, "Port", ids), env=env)

    with ThreadPoolExecutor() as pool:
        said = list(pool.map(consolidate, trees))
    assert sorted("consolidated already" in one for one in said) == [False, True]
    assert sorted(len(notes(tree)) for tree in trees) == [0, 1]


def test_a_second_work_tree_makes_no_model_call_while_one_is_under_way(demo, tree_of, model):
    tree = tree_of(demo)
    demo.ok("capture", "Words")
    with lock.exclusive(demo.root / COMMON / "consolidate.lock"):
        assert "another aa-ma call" in tree.refused("consolidate", env={"PYTHONUTF8": "1"})
    assert model.calls == []


@pytest.mark.slow
def test_undoing_a_killed_consolidation_leaves_another_work_trees_alone(demo, tree_of):
    tree, memory = tree_of(demo), Memory(demo.root)
    for number in itertools.count():
        ours, theirs = memory.capture(f"ours {number}"), memory.capture(f"theirs {number}")
        file = str(proposal(tree, f"Note {number}", theirs))
        code, _ = forked.run(tree, "consolidate", "--file", file, fault=forked.kill_at(number))
        memory.consolidate({"notes": [], "entries": ours})
        is_noted = f"Note {number}" in [note.title for note in notes(tree).values()]
        assert texts(demo) == ([] if is_noted else [f"theirs {number}"]), number
        assert memory.capture(f"ours {number}") == [] and notes(demo) == {}
        memory.consolidate({"notes": [], "entries": theirs})
        if code != -9:
            break
    assert code == 0 and number > 3
