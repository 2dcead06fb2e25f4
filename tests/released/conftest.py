import os
import shutil

import pytest

from tests.released import stored
from tests.repo import Repo


@pytest.fixture(autouse=True)
def no_real_claude(tmp_path_factory, monkeypatch):
    """Whatever a test does, the `claude` that it finds is this one, which only fails."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "claude").write_text("#!/bin/sh\nexit 7\n")
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Filled by the first test that needs it, so that git sees a test's home folder."""
    return tmp_path_factory.mktemp("released") / "project"


@pytest.fixture
def top(tmp_path, home, history, monkeypatch):
    """A folder with all that 0.1.1 left behind: its projects, and the user's `home`."""
    top = tmp_path.resolve()
    if not history.exists():
        stored.import_history(history)
    shutil.copytree(history, top / "project")
    shutil.copytree(home, top / "home")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(top / "home"))
    stored.git(top / "project", "update-index", "-q", "--refresh")
    stored.write_files(top)
    return top


@pytest.fixture
def project(top):
    return Repo(top / "project")


@pytest.fixture
def recorded(top):
    """The ids and calls of the recording, and what 0.1.1 read back."""
    return stored.localized(stored.load("recorded"), top)
