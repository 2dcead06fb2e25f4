"""The programs and the third-party project that `.ci/run` installs. Without one, a test skips."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.repo import ROOT

FOLDER = ROOT / ".tools"
_BINS = [str(Path(sys.executable).parent), str(FOLDER / "node_modules/.bin")]


def _put_first(repo, *folders):
    repo.env["PATH"] = os.pathsep.join([*folders, repo.env.get("PATH", os.environ["PATH"])])


def use(repo, *programs):
    _put_first(repo, *_BINS)
    for program in programs:
        if not shutil.which(program, path=os.pathsep.join(_BINS)):
            pytest.skip(f"{program} is not installed; .ci/run installs it")


def run(repo, *command):
    done = repo._run(command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def use_git(repo, age):
    """`age` is old or new."""
    if not (FOLDER / f"git-{age}/bin/git").exists():
        pytest.skip(f"the {age} git is not installed; .ci/run does that where there is micromamba")
    _put_first(repo, str(FOLDER / f"git-{age}/bin"))
