"""Each way of installing gives an aa-ma that works away from the checkout."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.host.rig import say, tool
from tests.install.plugin import ROOT, UV, commit_all, offline_index, once, succeed

DRAFT = ROOT / "examples" / "draft.md"


def empty_user(home: Path, wheelhouse: Path) -> dict[str, str]:
    """An environment with an empty home, in which installers see only the wheelhouse."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    folders = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home))
    return kept | folders | offline_index(wheelhouse)


@pytest.fixture(scope="session")
def wheel(run_folder, plugin, wheelhouse, tmp_path_factory) -> Path:
    """Built by way of the source package, so that this is known to be whole too."""

    def fill(folder: Path) -> None:
        env = empty_user(tmp_path_factory.mktemp("home"), wheelhouse)
        succeed(sys.executable, "-m", "build", "--installer=uv", "-o", folder, plugin, env=env)

    return next(once(run_folder / "dist", fill).glob("*.whl"))


def plan_a_task(launcher: str | Path, project: Path, env: dict[str, str]) -> None:
    def aa_ma(*args: str) -> str:
        return succeed(launcher, *args, cwd=project, env=env)

    shutil.copy(DRAFT, project)
    assert "Milestone" in aa_ma("template")
    aa_ma("new", "demo", "--from", DRAFT.name)
    (task,) = json.loads(aa_ma("status", "--json"))["tasks"]
    assert (task["name"], task["problems"]) == ("demo", [])
    assert task["milestones"][0]["steps"][0]["status"] == "PENDING"


def test_the_wheel_holds_every_template_and_the_credit(wheel, plugin):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    templates = [path for path in (plugin / "templates").rglob("*") if path.is_file()]
    assert templates
    assert {f"aa_ma/{path.relative_to(plugin).as_posix()}" for path in templates} <= names
    assert {"LICENSE", "NOTICE"} <= {name.rpartition("/")[2] for name in names}


@pytest.mark.parametrize("source", ["wheel", "plugin_repo"])
def test_the_package_works_outside_the_checkout(request, source, wheelhouse, tmp_path):
    path = request.getfixturevalue(source)
    env, venv, project = empty_user(tmp_path, wheelhouse), tmp_path / "venv", tmp_path / "project"
    scripts = venv / ("Scripts" if os.name == "nt" else "bin")
    succeed(sys.executable, "-m", "venv", "--without-pip", venv, env=env)
    pip = (sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile")
    succeed(*pip, path if source == "wheel" else f"git+{path.as_uri()}", env=env)
    project.mkdir()
    plan_a_task(shutil.which("aa-ma", path=scripts), project, env)


def test_the_launcher_runs_the_real_program_in_this_systems_sh(plugin, wheelhouse, tmp_path):
    """The one test of the launcher that needs no symbolic link, and so runs in Git Bash too."""
    env = empty_user(tmp_path, wheelhouse)
    env["PATH"] = os.pathsep.join([str(Path(UV).parent), env["PATH"]])
    launcher = (shutil.which("sh"), (plugin / "bin" / "aa-ma").as_posix())
    for _use in ("first", "second"):
        assert "Milestone" in succeed(*launcher, "template", cwd=tmp_path, env=env)


@pytest.mark.parametrize("lacking", ["network", "Python"])
def test_a_session_that_cannot_start_aa_ma_is_told_once_and_goes_on(bare_rig, plugin, lacking):
    bare_rig.plugin_dirs.append(plugin)
    bare_rig.env["PIP_FIND_LINKS"] = bare_rig.env["UV_FIND_LINKS"] = bare_rig.project.as_uri()
    if lacking == "Python":
        (bare_rig.bin / "python3").unlink()
        bare_rig.env["PATH"] = str(bare_rig.bin)
    run = bare_rig.run(["one", "two"], [say("first"), say("second")])
    hooks = [event for event in run.events if event.get("subtype") == "hook_response"]
    (told,) = [hook for hook in hooks if hook["output"]]
    assert (told["hook_event"], lacking in told["output"]) == ("SessionStart", True)
    assert {hook["outcome"] for hook in hooks} <= {"success", "cancelled"}  # async ones, at exit
    assert [e["result"] for e in run.events if e["type"] == "result"] == ["first", "second"]


def test_claude_code_installs_from_git_and_updates(bare_rig, plugin, tmp_path):
    """From an empty home and without uv: SessionStart builds the environment."""
    repo = shutil.copytree(plugin, tmp_path / "repo")
    commit_all(repo)
    url = bare_rig.git_url(repo)
    bare_rig.install(url)
    bare_rig.run("hello", [say("hi")])
    (library,) = bare_rig.home.glob(".cache/aa-ma/runtime/*/lib")
    (launcher,) = bare_rig.home.glob(".claude/plugins/cache/aa-ma/aa-ma/*/bin/aa-ma")
    plan_a_task(launcher, bare_rig.project, bare_rig.env)

    manifest = repo / ".claude-plugin" / "plugin.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": "99.0.0"}))
    commit_all(repo)
    bare_rig.sh("git", "-C", repo, "push", "-q", bare_rig.root / url.rpartition("/")[2], "main")
    bare_rig.sh(bare_rig.claude, "plugin", "marketplace", "update", "aa-ma")
    bare_rig.sh(bare_rig.claude, "plugin", "update", "aa-ma@aa-ma")
    script = [tool("Bash", command="command -v aa-ma; aa-ma status"), say("done")]
    run = bare_rig.run("go", script, args=["--allowedTools", "Bash"])
    assert "/99.0.0/bin/aa-ma" in run.tool_results[0]["content"]
    assert "demo" in run.tool_results[0]["content"]
    assert list(bare_rig.home.glob(".cache/aa-ma/runtime/*/lib")) == [library]
    assert not list(bare_rig.home.glob(".claude/plugins/**/*.pyc"))
