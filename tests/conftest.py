import os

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


@pytest.fixture
def demo(repo):
    """`repo` with the task `demo`, made from `tests.repo.DRAFT`."""
    repo.new_task("demo")
    return repo
