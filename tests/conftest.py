import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.repo import ROOT, Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whatever modules this worker happens to have imported,
# which no seed controls, and it has no setting for that.
providers._get_local_constants = lambda: providers._local_constants

# Whatever drives the real host or installs the plugin needs the wheels.
SLOW_FIXTURE = "wheelhouse"
INHERITED = (
    *("CLAUDE", "ANTHROPIC", "CODEX_", "OPENAI_", "GEMINI_", "OPENCODE", "CURSOR_", "AMP_"),
    *("AA_MA_", "XDG_", "GIT_"),
)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests, unless they are asked for: by --all, a path, -k or -m."""
    for item in items:
        if SLOW_FIXTURE in item.fixturenames:
            item.add_marker("slow")
    if config.option.all or config.option.keyword or config.option.markexpr:
        return
    paths = {(config.invocation_params.dir / arg.split("::")[0]).resolve() for arg in config.args}
    named = paths - {ROOT.resolve(), ROOT.resolve() / "tests"}
    kept, slow = [], []
    for item in items:
        asked_for = any(map(item.path.resolve().is_relative_to, named))
        (slow if item.get_closest_marker("slow") and not asked_for else kept).append(item)
    config.hook.pytest_deselected(items=slow)
    items[:] = kept


def pytest_collection_finish():
    gc.freeze()  # or each full collection goes through every module and test


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Makes an empty folder. Pytest's `mktemp` would first list all that it has made."""
    parent = tmp_path_factory.mktemp("folders")
    return lambda name: Path(tempfile.mkdtemp(prefix=name, dir=parent))


@pytest.fixture(scope="session")
def gitconfig(new_folder):
    """No sample hooks to copy with each repository, and no second process after each commit."""
    template = new_folder("git-template")
    for name in ("hooks", "info"):
        (template / name).mkdir()
    return (
        "[user]\nname = Tester\nemail = tester@example.invalid\n"
        f'[init]\ndefaultBranch = main\ntemplateDir = "{template.as_posix()}"\n'
        "[maintenance]\nauto = false\n"
    )


@pytest.fixture(scope="session")
def no_agents(new_folder):
    """First on PATH, it hides the developer's own agent programs, which would spend their money."""
    folder = new_folder("no-agents")
    for name in filter(shutil.which, ("claude", "codex", "gemini", "opencode")):
        (folder / name).write_text("#!/bin/sh\necho 'no test may start this' >&2\nexit 97\n")
        (folder / name).chmod(0o755)
        (folder / f"{name}.cmd").write_text("@exit /b 97\n")
    return folder


@pytest.fixture(autouse=True)
def home(new_folder, gitconfig, no_agents, monkeypatch):
    """No test sees the real home folder, or the agent session that may be running it."""
    folder = new_folder("home")
    for name in list(os.environ):
        if name.startswith(INHERITED) and "SSL" not in name:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{no_agents}{os.pathsep}{os.environ['PATH']}")
    (folder / ".gitconfig").write_text(gitconfig, "utf-8")
    return folder


@pytest.fixture
def repo(tmp_path, home, advance):
    """A git repository with one commit and no task."""
    root = tmp_path / "project"
    return advance(Repo(root), "start", lambda: Repo.create(root))


@pytest.fixture(scope="session")
def advance(new_folder):
    """Bring a repository to a named state: by `work` the first time, then by copying."""
    folder = new_folder("states")

    def to_state(repo, name, work):
        if (folder / name).exists():
            if repo.root.exists():
                repo.root.rename(new_folder("replaced") / name)
            shutil.copytree(folder / name, repo.root)
            repo.git("update-index", "-q", "--refresh")
        else:
            work()
            repo.copy(folder / name)
        return repo

    return to_state


@pytest.fixture
def demo(repo, advance):
    """`repo` with the task `demo`, made from `tests.repo.DRAFT`."""
    return advance(repo, "demo", lambda: repo.new_task("demo"))


@pytest.fixture
def gate(demo, advance):
    """`demo` at its HARD gate."""
    return advance(demo, "gate", demo.reach_gate)


@pytest.fixture
def finished(demo, advance):
    """`demo`, ready for the archive."""
    return advance(demo, "finished", demo.finish)
