"""Each way of installing gives an aa-ma that works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from aa_ma import __version__
from tests.host.rig import Rig, Run, say, tool
from tests.install.plugin import ROOT, UV, commit_all, offline_index, once, succeed, wheels
from tests.released.release import COMMIT

DRAFT = ROOT / "examples" / "draft.md"
GREETING = """\
# Greet

**Objective:** Greet the world.

## Milestone 1: A greeting
- Acceptance Criteria: `greeting.txt` says hello

```yaml checks
- name: says hello
  command: grep hello greeting.txt
  covers: [1]
```

### Task 1.1: Write it
- Mode: AFK
- Acceptance Criteria: `greeting.txt` exists
"""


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


def pip_install(source: str | Path, venv: Path, env: dict[str, str]) -> str:
    """The `aa-ma` of a new virtualenv."""
    succeed(sys.executable, "-m", "venv", "--without-pip", venv, env=env)
    pip = (sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile")
    succeed(*pip, source, env=env)
    return shutil.which("aa-ma", path=venv / ("Scripts" if os.name == "nt" else "bin"))


def assert_archived(aa_ma) -> None:
    (task,) = json.loads(aa_ma("status", "--all", "--json"))["tasks"]
    assert (task["state"], task["problems"]) == ("completed", [])
    assert {milestone["status"] for milestone in task["milestones"]} == {"COMPLETE"}
    assert "Audit passed" in aa_ma("audit")


def test_the_wheel_holds_every_template_and_the_credit(wheel, plugin):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    for folder, packed in (("templates", "aa_ma/templates"), ("src/aa_ma", "aa_ma")):
        files = [path for path in (plugin / folder).rglob("*") if path.is_file()]
        assert files
        assert {f"{packed}/{f.relative_to(plugin / folder).as_posix()}" for f in files} <= names
    assert {"LICENSE", "NOTICE"} <= {name.rpartition("/")[2] for name in names}


@pytest.mark.parametrize("source", ["wheel", "plugin_repo"])
def test_the_package_takes_a_task_to_its_archive(request, source, wheelhouse, tmp_path):
    path = request.getfixturevalue(source)
    env, project = empty_user(tmp_path, wheelhouse), tmp_path / "project"
    url = path if source == "wheel" else f"git+{path.as_uri()}"
    program = pip_install(url, tmp_path / "venv", env)
    project.mkdir()
    plan_a_task(program, project, env)

    def aa_ma(*args: str) -> str:
        return succeed(program, *args, cwd=work, env=env)

    work = tmp_path / "work"
    work.mkdir()
    (tmp_path / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    (work / "draft.md").write_text(GREETING)
    commit_all(work)
    aa_ma("new", "greet", "--from", "draft.md")
    (work / "greeting.txt").write_text("hello\n")
    aa_ma("done", "1.1", "--result", "Written.", "--stage", "greeting.txt")
    aa_ma("close", "1")
    aa_ma("archive", "greet")
    assert_archived(aa_ma)


def test_the_wheel_runs_a_task_unattended(bare_rig, wheel):
    """The agent calls `aa-ma` by name, though the virtualenv is not on the user's PATH."""
    program = pip_install(wheel, bare_rig.root / "venv", bare_rig.env)

    def aa_ma(*args: str) -> str:
        return bare_rig.sh(program, *args).stdout

    (bare_rig.project / "draft.md").write_text(GREETING)
    commit_all(bare_rig.project)
    aa_ma("new", "greet", "--from", "draft.md")
    agent = "echo hello > greeting.txt; aa-ma done $AA_MA_STEP --result Done --stage greeting.txt"
    run = json.loads(aa_ma("run", "--command", agent, "--no-review", "--json"))
    assert (run["outcome"], run["completed"]) == ("finished", ["1.1"])
    aa_ma("archive", "greet")
    assert_archived(aa_ma)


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


def update(rig: Rig, repo: Path, url: str) -> None:
    """Publish the files of `repo` at `url`, and update the plugin as the manual says."""
    commit_all(repo)
    rig.sh("git", "-C", repo, "push", "-q", rig.root / url.rpartition("/")[2], "main")
    rig.sh(rig.claude, "plugin", "marketplace", "update", "aa-ma")
    rig.sh(rig.claude, "plugin", "update", "aa-ma@aa-ma")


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
    update(bare_rig, repo, url)
    script = [tool("Bash", command="command -v aa-ma; aa-ma status"), say("done")]
    run = bare_rig.run("go", script, args=["--allowedTools", "Bash"])
    assert "/99.0.0/bin/aa-ma" in run.tool_results[0]["content"]
    assert "demo" in run.tool_results[0]["content"]
    assert list(bare_rig.home.glob(".cache/aa-ma/runtime/*/lib")) == [library]
    assert not list(bare_rig.home.glob(".claude/plugins/**/*.pyc"))


@pytest.fixture
def old_release(tmp_path) -> Path:
    """The files of release 0.1.1."""
    archive, folder = tmp_path / "release.tar", tmp_path / "release"
    if subprocess.run(["git", "archive", "-o", archive, COMMIT], cwd=ROOT, check=False).returncode:
        pytest.skip(f"this clone lacks release 0.1.1, commit {COMMIT}: git fetch --unshallow")
    folder.mkdir()
    succeed("tar", "-xf", archive, "-C", folder, "--exclude=tests")
    return folder


def test_a_task_begun_with_0_1_1_is_finished_after_the_update(
    old_release, bare_rig, plugin, pytestconfig, run_folder
):
    rig, current = bare_rig, dict(bare_rig.env)

    def session(typed: str, *commands: str) -> Run:
        script = [*(tool("Bash", command=command) for command in commands), say("ok")]
        run = rig.run(typed, script, args=["--allowedTools", "Bash"], timeout=300)
        assert len(run.tool_results) == len(commands)
        assert not [result for result in run.tool_results if result.get("is_error")]
        return run

    rig.env |= offline_index(wheels(old_release / "requirements.txt", pytestconfig, run_folder))
    shutil.copy(old_release / "examples/draft.md", rig.project)
    commit_all(rig.project)
    commit_all(old_release)
    url = rig.git_url(old_release)
    rig.install(url)
    begun = session(
        "begin",
        "aa-ma --version && aa-ma new wordcount --from draft.md",
        "printf 'one two\\nthree four\\n' > sample.txt",
        "aa-ma done 1.1 --result 'Four words.' --fact 'The sample is ASCII' --stage sample.txt",
        "aa-ma start 1.2",
    )
    assert "aa-ma 0.1.1" in begun.tool_results[0]["content"]

    rig.env = current | {"AA_MA_APPROVE_UNATTENDED": "1"}
    rig.sh("git", "-C", old_release, "rm", "-rq", ".")
    shutil.copytree(plugin, old_release, dirs_exist_ok=True)
    update(rig, old_release, url)
    resumed = session(
        "/execute-milestone",
        "aa-ma --version",
        "echo 'import sys; print(len(open(sys.argv[1]).read().split()))' > wordcount.py",
        "aa-ma done 1.2 --result Counts. --stage wordcount.py && aa-ma close 1",
        "echo 'python3 wordcount.py FILE' > USAGE.md",
        "aa-ma done 2.1 --result Written. --answer 'In USAGE.md' --stage USAGE.md",
        "! aa-ma close 2",
    )
    assert f"aa-ma {__version__}" in resumed.tool_results[0]["content"]
    assert "wordcount step 1.2" in resumed.seen(0) and "The sample is ASCII" in resumed.seen(0)
    assert "HARD gate" in resumed.tool_results[-1]["content"]
    session("/aa-ma-approve 2", "aa-ma close 2", "aa-ma archive wordcount")
    launcher = rig.home / f".claude/plugins/cache/aa-ma/aa-ma/{__version__}/bin/aa-ma"
    assert_archived(lambda *args: rig.sh(launcher, *args).stdout)
    assert rig.sh("git", "status", "--short").stdout == ""
