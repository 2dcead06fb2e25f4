"""Interpreters in the states that users have them in."""

import functools
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.install.plugin import DEVELOPER_ENV, PYTHON

HOME = Path(DEVELOPER_ENV.get("HOME", os.sep))


@functools.cache
def installed() -> dict[tuple[int, int], Path]:
    """The machine's CPythons by version: on PATH, or installed by pyenv."""
    pyenv = Path(DEVELOPER_ENV.get("PYENV_ROOT", HOME / ".pyenv"))
    paths = list(pyenv.glob("versions/[23].*/bin/python"))
    for folder in os.get_exec_path(DEVELOPER_ENV):
        paths += [*Path(folder).glob("python3"), *Path(folder).glob("python3.*[0-9]")]
    found = {}
    for path in paths:
        ask = [path, "-c", "import sys; print('%d %d' % sys.version_info[:2])"]
        if "shims" not in path.parts and (answer := _output(ask).split()):
            found.setdefault((int(answer[0]), int(answer[1])), path)
    return found


def _output(argv: list) -> str:
    return subprocess.run(argv, capture_output=True, encoding="utf-8", check=False).stdout


def private_copy(prefix: Path, *, without: tuple[str, ...] = ()) -> Path:
    """This Python under `prefix`, with no installed packages and less the modules `without`."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    library = prefix / stdlib.parent.name / stdlib.name
    library.mkdir(parents=True)
    for entry in stdlib.iterdir():
        if entry.name not in ("site-packages", *without):
            (library / entry.name).symlink_to(entry)
    for shared in stdlib.parent.glob("libpython*"):
        (library.parent / shared.name).symlink_to(shared)
    (prefix / "bin").mkdir()
    python = Path(shutil.copy2(PYTHON, prefix / "bin" / "python3"))
    ask = "import importlib.util as u, sys; print(sys.prefix, u.find_spec('pip'))"
    answer = _output([python, "-I", "-X", "utf8", "-c", ask])
    if answer != f"{prefix} None\n" or sysconfig.get_config_var("WHEEL_PKG_DIR"):
        pytest.skip("this Python cannot be copied apart from its pip")
    return python
