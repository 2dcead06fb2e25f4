"""A scratch copy runs its own code, however the project reaches it, and spares the work tree."""

import os
import subprocess
import sys

import pytest

from tests.proof.plans import done, kinds, levels, plan, refusal, work
from tests.repo import Repo

DONE = ("done", "1.1", "--result", "done", "--only")
FINDER = """
import importlib.util, sys
MAPPING = {"calc": %r}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


def proves(repo, needed, *staged):
    """Refused without the file that it needs; proved with it."""
    assert needed in refusal(repo, *DONE, "--stage", *staged, code="not_proved")
    repo.ok(*DONE, "--stage", *staged, needed)
    done(repo, "1.2")
    assert levels(repo.json("close", "1"))[0] == "proved"


@pytest.mark.parametrize("by_finder", [False, True])
def test_an_editable_install_of_one_package_among_several(repo, by_finder):
    repo.write(".gitignore", ".venv/\n__pycache__/\n")
    package = repo.write("libs/a/lib/calc/__init__.py", "n = 1\n").parent
    repo.commit("Start")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    (site,) = repo.root.glob(".venv/lib/*/site-packages")
    (site / "__editable___calc_finder.py").write_text(FINDER % str(package))
    line = "import __editable___calc_finder" if by_finder else package.parent
    (site / "calc.pth").write_text(f"{line}\n")
    command = "../.venv/bin/python -c 'import calc; assert calc.n == 2' 2>/dev/null"
    check = {"command": command, "cwd": "libs"}
    plan(repo, {"1.1": check, "M1": check})
    repo.write("libs/a/lib/calc/__init__.py", "from .two import n\n")
    repo.write("libs/a/lib/calc/two.py", "n = 2\n")
    proves(repo, "libs/a/lib/calc/two.py", "libs/a/lib/calc/__init__.py")


def workspace(repo, check):
    repo.write(".gitignore", "node_modules/\ndist/\n")
    repo.write("packages/lib/package.json", "{}")
    repo.commit("Start")
    repo.write("node_modules/other/index", "")
    (repo.root / "node_modules/@x").mkdir()
    (repo.root / "node_modules/@x/lib").symlink_to("../../packages/lib")
    check = f"test -f node_modules/other/index && test -f app && {check}"
    plan(repo, {"1.1": check, "M1": check}).write("app", "")


def test_a_workspace_package_behind_node_modules(repo):
    workspace(repo, "test -f node_modules/@x/lib/new")
    repo.write("packages/lib/new", "")
    proves(repo, "packages/lib/new", "app")


def test_a_workspace_package_that_has_been_built_is_borrowed(repo):
    workspace(repo, "test -f node_modules/@x/lib/dist/out")
    repo.write("packages/lib/dist/out", "")
    work(repo, "1", {"app": ""})
    assert levels(repo.json("close", "1"))[0] == "proved"


def test_a_script_on_the_search_path(repo):
    repo.write("bin/other", "")
    repo.commit("Start")
    repo.env["PATH"] = f"{repo.root}/bin:{repo.env.get('PATH') or os.environ['PATH']}"
    plan(repo, {"1.1": "greet", "M1": "greet"}).write("bin/greet", "#!/bin/sh\n").chmod(0o755)
    proves(repo, "bin/greet", "code.txt")


@pytest.fixture
def library(repo, tmp_path):
    repo.git("clone", "-q", ".", tmp_path / "lib")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "lib")
    repo.commit("Add a submodule")
    return Repo(repo.root / "lib")


@pytest.mark.parametrize("name", ["code.txt", "new.txt"])
def test_work_in_a_submodule_counts_once_it_is_committed_there_and_here(repo, library, name):
    plan(repo, dict.fromkeys(("1.1", "M1"), f"grep -q mended lib/{name}"))
    library.write(name, "mended\n")
    assert "use git itself: lib" in refusal(repo, *DONE, code="not_proved")
    library.commit("Mend")
    proves(repo, "lib", "code.txt")
    assert not library.git("status", "--short")


def test_a_submodule_that_has_been_built_is_borrowed(repo, library):
    library.write(".gitignore", "out\n")
    library.write("out", "")
    work(plan(repo, {"M1": "test -f lib/out && test -f app"}), "1", {"app": ""})
    closed = repo.json("close", "1")
    assert (levels(closed)[0], kinds(closed)) == ("proved", [])


def test_a_project_in_a_subfolder_needs_what_lies_beside_it_committed(repo):
    repo.write("app/.claude/dev/aa-ma.toml", "")
    repo.commit("Start")
    app = plan(Repo(repo.root / "app"), {"1.1": "test -f ../shared"})
    repo.write("shared", "")
    assert "../shared" in refusal(app, *DONE, code="not_proved")
    repo.git("add", "shared")
    repo.git("commit", "-qm", "Share")
    repo.write("code.txt", "the user's own edit\n")
    assert not app.json(*DONE)["findings"]


def test_the_copy_does_not_build_into_a_shared_cargo_folder(repo, tmp_path):
    repo.env["CARGO_TARGET_DIR"] = str(tmp_path / "target")
    build = 'mkdir -p "$CARGO_TARGET_DIR" && cp code.txt "$CARGO_TARGET_DIR" && grep new code.txt'
    work(plan(repo, {"M1": build}), "1", {"code.txt": "new\n"})
    assert levels(repo.json("close", "1"))[0] == "proved"
    assert (tmp_path / "target/code.txt").read_text() == "new\n"


@pytest.mark.parametrize(
    ("made", "is_refused"), [("lib/helper.py", True), ("build/helper.py", False), ("app.js", False)]
)
def test_ignored_source_is_a_leftover_and_build_output_is_not(repo, made, is_refused):
    repo.write(".gitignore", "lib/\nbuild/\n*.js\n")
    repo.commit("Ignore")
    plan(repo, {"1.1": f"test -f {made}"}).write("app.ts", "")
    repo.write(made, "")
    ran = repo.run(*DONE, "--stage", "app.ts")
    assert (ran.returncode, made in ran.stderr) == (is_refused, is_refused)


def test_a_commit_beside_a_project_in_a_subfolder_is_named_as_the_cause(repo):
    repo.write("app/.claude/dev/aa-ma.toml", "")
    repo.commit("Start")
    app = plan(Repo(repo.root / "app"), {"1.1": "grep -q one ../code.txt"})
    work(app, "1")
    repo.write("code.txt", "two\n")
    repo.commit("Count on")
    assert "(Count on)" in refusal(app, "close", "1", code="regression")
