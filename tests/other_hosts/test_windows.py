"""Finding Git Bash, on a copy of the folders that Windows has."""

import pytest

from aa_ma.system.processes import git_bash


@pytest.mark.parametrize("git", ["cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe"])
def test_gits_own_bash_comes_before_the_one_on_path(tmp_path, git):
    bash = tmp_path / "Git/bin/bash.exe"
    bash.parent.mkdir(parents=True)
    bash.touch()
    assert git_bash(str(tmp_path / "Git" / git), "C:/Windows/System32/bash.exe") == str(bash)


@pytest.mark.parametrize(
    ("on_path", "is_taken"),
    [
        ("C:/WINDOWS/system32/bash.EXE", False),
        ("C:/Users/me/AppData/Local/Microsoft/WindowsApps/bash.exe", False),
        ("C:/msys64/usr/bin/bash.exe", True),
    ],
)
def test_wsls_launcher_is_never_taken(on_path, is_taken):
    assert git_bash(None, on_path) == (on_path if is_taken else None)
