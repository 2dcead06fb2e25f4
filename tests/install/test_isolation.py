"""The project cannot reach into aa-ma, and the launcher leaves no trace for its checks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.install.machine import installer, state
from tests.install.plugin import PYTHON, succeed

SET_BY_SH = {"PWD", "OLDPWD", "SHLVL", "_", "__CF_USER_TEXT_ENCODING"}


def plant_modules(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("aa_ma", "mdurl", "json", "pip", "first_use", "sitecustomize", "usercustomize"):
        (folder / f"{name}.py").write_text("import os; os._exit(7)\n")
    (folder / "planted.pth").write_text("import os; os._exit(7)\n")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["machine", "pip_machine"])
def test_the_projects_modules_and_settings_have_no_effect(request, kind):
    machine = request.getfixturevalue(kind)
    project, venv = machine.project, machine.project / ".venv"
    succeed(PYTHON, "-m", "venv", "--without-pip", venv)
    site = f"lib/python3.{sys.version_info.minor}/site-packages"
    for folder in (project, venv / site, machine.home / ".local" / site):
        plant_modules(folder)
    for name in ("uv.toml", "pyproject.toml", "pip.conf", ".venv/pip.conf", ".python-version"):
        (project / name).write_text("[not valid\n")
    (project / "constraints.txt").write_text("mdurl==0\n")
    machine.put_first(venv / "bin")
    del machine.env["UV_NO_CONFIG"]
    machine.env |= dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), "constraints.txt")
    machine.env |= dict.fromkeys(("PYTHONPATH", "PYTHONHOME", "UV_PROJECT"), str(project))
    machine.env |= {"VIRTUAL_ENV": str(venv), "PIP_USER": "1", "PIP_REQUIRE_VIRTUALENV": "1"}
    before = state(project)
    report = machine.report()
    assert not [entry for entry in report["path"] if entry == "" or str(project) in entry]
    assert report["cwd"] == str(project)
    assert state(project) == before
    assert installer(report) == ("uv" if kind == "machine" else "pip")


def test_a_cache_inside_the_project_does_not_bring_in_its_uv_settings(machine):
    (machine.project / "uv.toml").write_text("[not valid\n")
    del machine.env["UV_NO_CONFIG"]
    machine.env["XDG_CACHE_HOME"] = str(machine.project / ".cache")
    assert installer(machine.report()) == "uv"


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LC_CTYPE": ""}, {"LC_ALL": "POSIX"}])
def test_the_environment_arrives_unchanged(machine, locale):
    del machine.env["LANG"]
    machine.env |= locale | {"PYTHONPATH": "lib", "VIRTUAL_ENV": "venv", "name": "n", "folder": ""}
    for _use in ("first", "second"):
        seen = machine.report()["environ"]
        assert {name: seen[name] for name in set(seen) - SET_BY_SH} == machine.env


def use_locale(machine, name: str) -> None:
    """Few machines have these locales installed, but most can compile one."""
    language, _, charset = name.partition(".")
    machine.env |= {"LC_ALL": name, "LOCPATH": str(machine.root)}
    if charset and shutil.which("localedef"):
        compile_locale = ["localedef", "-i", language, "-f", charset, machine.root / name]
        subprocess.run(compile_locale, capture_output=True, check=False)
    ask = [PYTHON, "-c", "import locale; locale.setlocale(locale.LC_ALL, '')"]
    if subprocess.run(ask, env=machine.env, capture_output=True, check=False).returncode:
        pytest.skip(f"cannot make the locale {name}")


@pytest.mark.parametrize("locale", ["C", "en_US.ISO-8859-1", "ru_RU.KOI8-R"])
def test_text_is_utf8_in_any_locale(machine, locale):
    use_locale(machine, locale)
    machine.env |= {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    args = ["done", "naïve → 完了", "", "a  b", "*", "$HOME", "-c"]
    for _use in ("first", "second"):
        report = machine.report(*args, stdin="é 🎉")
        assert (report["args"], report["stdin"]) == (args, "é 🎉")
    assert installer(report) == "uv"


def test_the_launcher_works_through_links_and_relative_paths(machine):
    (machine.bin / "hop").symlink_to(os.path.relpath(machine.launcher, machine.bin))
    (machine.home / "aa-ma").symlink_to(machine.bin / "hop")
    (machine.home / "tools").symlink_to(machine.launcher.parent)
    relative = os.path.relpath(machine.launcher, machine.project)
    for launcher in (machine.home / "aa-ma", machine.home / "tools" / "aa-ma", relative):
        machine.launcher = launcher
        assert Path(machine.report()["source"]).is_relative_to(machine.plugin / "src")
    assert len(list(machine.runtime.glob("*/bytecode/*"))) == 1
