import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.repo import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or the Claude Code session that may be running it."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC", "AA_MA_", "XDG_", "GIT_")) and "SSL" not in name:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    return folder


@pytest.fixture
def repo(tmp_path, home):
    """A git repository with one commit and no task."""
    return Repo.create(tmp_path / "project")


@pytest.fixture(scope="session")
def advance(tmp_path_factory):
    """Bring a repository to a named state: by `work` the first time, then by copying."""
    folder = tmp_path_factory.mktemp("states")

    def to_state(repo, name, work):
        if (folder / name).exists():
            repo.root.rename(tmp_path_factory.mktemp("replaced") / name)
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
