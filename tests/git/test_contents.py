"""A commit holds what was meant: no more, and no less."""

import os

import pytest

from aa_ma.system.project import Project
from aa_ma.tasks.commit import CommitOptions
from aa_ma.work import staging
from tests.git.helpers import DONE, TASK, add_submodule, code_in, hook, names, said, status
from tests.repo import Repo

KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + "MIIEowIBAAKCAQEA7\n" * 3
RISKY = {
    ".env": "A=1\n",
    "app/.env.production": "A=1\n",
    "deploy/id_ed25519": "x\n",
    "deploy/server.pem": "x\n",
    "credentials.json": "{}\n",
    "deploy/access": KEY,
    "settings.py": f"TOKEN = 'ghp_{'a1B2' * 9}'\n",
    ".env~": "A=1\n",
    ".kube/config": "x\n",
    "api_key.txt": "x\n",
    "secrets.prod.yaml": "password: hunter2hunter2\n",
    "db-credentials.json": '{"password": "hunter2hunter2"}\n',
    "model.bin": bytes(11 * 2**20),
}
HARMLESS = {
    ".env.example": "API_KEY=\n",
    "secrets.py": "password = read_password()\n",
    "docs/credentials.md": "Ask for a token.\n",
    "deploy/id_ed25519.pub": "x\n",
    "tokens.json": '{"red": "#f00"}\n',
    "tests/test_token.py": "password = 'hunter2hunter2'\n",
    "logo.png": bytes(2**20),
}


@pytest.fixture
def mine(demo):
    """The user has staged a file, and edited it since."""
    demo.write("mine.txt", "staged\n")
    demo.git("add", "mine.txt")
    demo.write("mine.txt", "edited\n")
    demo.write("a.txt", "a\n")
    return demo


@pytest.mark.parametrize(("flags", "env"), [(["--only"], {}), ([], {"AA_MA_RUN": "1"})])
def test_only_leaves_the_rest_of_the_index(mine, flags, env):
    mine.ok(*DONE, *flags, "--stage", "a.txt", env=env)
    assert code_in(mine) == ["a.txt"]
    mine.ok("done", "1.2", "--result", "r", "--answer", "a", *flags, env=env)
    mine.ok("close", "1", *flags, env=env)
    mine.ok("rollback", "1", "--reason", "r")
    assert status(mine) == "AM mine.txt" and mine.git("show", ":mine.txt") == "staged"


def test_without_only_what_is_staged_goes_in_and_is_named(mine):
    assert "was staged (--only leaves it): mine.txt." in said(mine, *DONE, "--stage", "a.txt")
    assert code_in(mine) == ["a.txt", "mine.txt"] and mine.git("show", "@:mine.txt") == "staged"


@pytest.mark.parametrize("only", [True, False])
def test_the_tree_is_known_beforehand(mine, monkeypatch, only):
    monkeypatch.chdir(mine.root)
    (mine.root / "code.txt").unlink()
    before = (mine.root / ".git/index").read_bytes(), mine.snapshot()
    project = Project(mine.root)
    contents = staging.select(project, CommitOptions(stage=["a.txt", "code.txt"], only=only))
    tree = staging.tree_id(project, contents)
    assert ((mine.root / ".git/index").read_bytes(), mine.snapshot()) == before
    mine.ok(*DONE, "--stage", "a.txt", "code.txt", *["--only"] * only)
    assert mine.git("diff", tree, "HEAD", "--", ":!.claude") == ""


def test_a_folder_leaves_out_secrets_and_large_files(demo):
    for path, content in (RISKY | HARMLESS).items():
        demo.write(path, content)
    told = said(demo, *DONE, "--only", "--stage", ".")
    assert code_in(demo) == sorted(HARMLESS) and all(f"{path} (" in told for path in RISKY)
    assert "already COMPLETE" in demo.ok(*DONE, "--only", "--stage", ".")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a", "--stage", ".", *RISKY)
    assert code_in(demo) == sorted(RISKY)


def test_a_tracked_file_is_left_out_only_once_it_gains_a_secret(demo):
    for name in (".env", ".npmrc"):
        demo.write(name, "PORT=1\n")
    demo.commit("Add settings")
    demo.write(".npmrc", "PORT=2\n")
    demo.write(".env", "PORT=1\nDB_PASSWORD=hunter2hunter2\n")
    assert ".env (looks like a secret)" in said(demo, *DONE, "--stage", ".")
    assert code_in(demo) == [".npmrc"]


def test_archive_names_what_it_takes_from_the_tasks_folder(finished):
    finished.write(f"{TASK}/.env", "A=1\n")
    finished.write(f"{TASK}/sketch.txt", "")
    told = said(finished, "archive")
    assert ".env (looks like a secret)" in told and "folder: sketch.txt" in told
    assert status(finished) == "?? .claude/dev/completed/demo/.env"
    finished.ok("archive", "demo", "--undo")
    assert status(finished) == f"?? {TASK}/.env"


def test_a_file_that_the_user_untracked_stays_untracked(mine):
    mine.git("rm", "-q", "--cached", "code.txt")
    mine.write(".gitignore", "code.txt\n")
    mine.ok(*DONE, "--only", "--stage", ".gitignore", "code.txt")
    assert "code.txt" not in names(mine, "ls-tree", "--name-only", "HEAD")
    assert (mine.root / "code.txt").exists()


def test_a_refused_commit_keeps_an_intent_to_add(demo):
    demo.write("a.txt", "a\n")
    demo.git("add", "--intent-to-add", "a.txt")
    hook(demo, "exit 1")
    demo.refused(*DONE, "--stage", "a.txt")
    assert status(demo) == " A a.txt"


def test_more_files_than_a_command_line_holds(demo):
    paths = [f"many/{'n' * 200}{number}" for number in range(300)]
    for path in paths:
        demo.write(path, "x")
    hook(demo, "test -e .git/agreed")
    demo.refused(*DONE, "--stage", "many")
    assert status(demo) == "?? many/"
    demo.write(".git/agreed", "")
    demo.ok(*DONE, "--stage", "many")
    assert code_in(demo) == sorted(paths)


def test_work_inside_a_submodule_is_refused_with_the_way_on(demo):
    library = add_submodule(demo)
    library.write("code.txt", "two\n")
    for path in ("lib/code.txt", "lib"):
        assert "--stage lib`" in demo.refused(*DONE, "--stage", path)
    library.commit("Two")
    demo.ok(*DONE, "--only", "--stage", "lib")
    assert code_in(demo) == ["lib"] and status(demo) == ""
    library.write("code.txt", "three\n")
    told = said(demo, "done", "1.2", "--result", "r", "--answer", "a", "--stage", ".")
    assert "lib (the work in this submodule" in told


def test_a_nested_repository_is_refused_or_left_out(demo):
    Repo.create(demo.root / "vendor/inner").write("new.txt", "")
    for path in ("vendor/inner/new.txt", "vendor/inner/code.txt", "vendor/inner"):
        assert "nested repository vendor/inner" in demo.refused(*DONE, "--stage", path)
    assert "vendor/inner (a repository of its own)" in said(demo, *DONE, "--stage", "vendor")
    assert code_in(demo) == []


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_file_that_git_does_not_look_at_is_refused(demo, flag):
    demo.git("update-index", flag, "code.txt")
    demo.write("code.txt", "two\n")
    assert f"--no{flag[1:]} code.txt" in demo.refused(*DONE, "--stage", "code.txt")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_what_git_cannot_store_is_refused(demo):
    os.mkfifo(demo.root / "pipe")
    for path in ("pipe", ".git/config"):
        assert "cannot store" in demo.refused(*DONE, "--stage", path)


def test_a_project_in_a_subfolder_names_what_is_staged_around_it(repo):
    inner = Repo(repo.root / "service")
    inner.write(".claude/dev/aa-ma.toml", "")
    repo.commit("Add a service")
    inner.new_task("demo")
    repo.write("code.txt", "two\n")
    repo.git("add", "code.txt")
    inner.write("src/a.txt", "")
    inner.ok(*DONE, "--only", "--stage", "a.txt", cwd="src")
    assert code_in(repo) == ["service/src/a.txt"] and status(repo) == "M  code.txt"
    assert "../code.txt" in said(inner, "done", "1.2", "--result", "r", "--answer", "a")
    assert status(repo) == ""


def test_archive_treats_staged_and_edited_files_in_the_folder_alike(finished):
    finished.write(f"{TASK}/old.txt", "one\n")
    finished.commit("Add a file\n\n[ad-hoc]")
    for name in (".env", "new.txt", "old.txt"):
        finished.write(f"{TASK}/{name}", "A=1\n")
    finished.git("add", f"{TASK}/.env", f"{TASK}/new.txt")
    told = said(finished, "archive")
    assert ".env (looks like a secret)" in told and "folder: new.txt, old.txt." in told
    assert status(finished) == "?? .claude/dev/completed/demo/.env"


def test_a_new_page_in_the_tasks_folder_is_named_once(demo):
    demo.write(f"{TASK}/demo-thoughts.md", "Mine\n")
    assert "folder: demo-thoughts.md" in said(demo, *DONE, "--only")
    assert "thoughts" not in said(demo, "block", "1.2", "--reason", "r")


def test_a_conflict_from_a_stash_is_not_swept_up(demo):
    demo.write("code.txt", "stashed\n")
    demo.git("stash", "-q")
    demo.write("code.txt", "committed\n")
    demo.commit("Change it\n\n[ad-hoc]")
    demo._run(["git", "stash", "pop"])
    demo.write("a.txt", "a\n")
    for flags in (["--only", "--stage", "."], ["--stage", "a.txt"]):
        assert "unresolved conflicts in code.txt" in demo.refused(*DONE, *flags)
    demo.ok(*DONE, "--only", "--stage", "a.txt")
    assert status(demo) == "UU code.txt"


def test_tracked_code_is_left_out_when_it_gains_a_vendors_token(demo):
    demo.write("fixture.py", RISKY["settings.py"])
    demo.commit("Add a fixture\n\n[ad-hoc]")
    demo.write("fixture.py", RISKY["settings.py"] + "MORE = 1\n")
    demo.write("code.txt", RISKY["settings.py"])
    assert "code.txt (looks like a secret)" in said(demo, *DONE, "--stage", ".")
    assert code_in(demo) == ["fixture.py"]
