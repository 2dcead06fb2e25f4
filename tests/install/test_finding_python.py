import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.install import pythons
from tests.install.machine import state
from tests.install.plugin import PYTHON, link, succeed


def test_no_python_gives_one_line_with_the_fix(pip_machine):
    (pip_machine.bin / "python3").unlink()
    assert "no Python 3.11 or newer" in pip_machine.refusal()
    assert pip_machine.notice() == pip_machine.refusal()
    assert not any(pip_machine.home.iterdir())


def test_old_pythons_are_passed_over(pip_machine):
    old = [path for version, path in pythons.installed().items() if version < (3, 11)]
    if not old:
        pytest.skip("no Python older than 3.11 is installed")
    for python in old:
        pip_machine.script("python3", f'exec {shlex.quote(str(python))} "$@"')
        assert "no Python 3.11 or newer" in pip_machine.notice()
    link(pip_machine.bin, **{"python3.11": PYTHON})
    assert pip_machine.report()["python"] == str(PYTHON)


@pytest.mark.parametrize("stub", ["echo Python was not found; exit 49", "exit 0", "read -r line"])
def test_a_stub_first_on_path_is_passed_over(machine, stub):
    stubs = machine.root / "stubs"
    stubs.mkdir()
    machine.script("stub", stub).rename(stubs / "python3")
    machine.put_first(stubs)
    report = machine.report(stdin="payload\n")
    assert (report["python"], report["stdin"]) == (str(PYTHON), "payload\n")


def test_the_windows_py_launcher_is_tried(machine):
    machine.script("python3", "exit 49")
    machine.script("py", f'[ "$1" = -3 ] && shift && exec {shlex.quote(str(PYTHON))} "$@"')
    assert machine.report()["python"] == str(PYTHON)


def test_a_python_that_only_uv_knows_is_found(machine):
    (machine.bin / "python3").unlink()
    machine.add_uv(f'[ "$1" = python ] && PATH={shlex.quote(str(PYTHON.parent))}')
    assert machine.report()["python"] == str(PYTHON)


def test_python_is_looked_for_once_and_not_in_the_project(machine):
    calls = machine.root / "calls"
    shim = f'pwd >> {shlex.quote(str(calls))}\nexec {shlex.quote(str(PYTHON))} "$@"'
    machine.script("python3", shim)
    machine.report()
    machine.report()
    assert calls.read_text() == "/\n"


def test_a_python_in_the_project_is_not_run_through_a_relative_path(machine):
    machine.script("planted", "echo > ran").rename(machine.project / "python3")
    machine.put_first(Path("."))
    before = state(machine.project)
    assert machine.report()["python"] == str(PYTHON)
    assert state(machine.project) == before


def test_an_active_virtualenv_gives_way_to_its_base(machine):
    venv = machine.project / ".venv"
    succeed(PYTHON, "-m", "venv", "--without-pip", "--copies", venv)
    machine.put_first(venv / "bin")
    machine.env["VIRTUAL_ENV"] = str(venv)
    assert not Path(machine.report()["python"]).is_relative_to(venv)


def test_a_removed_python_is_replaced_without_a_new_install(machine):
    python = pythons.private_copy(machine.root / "doomed")
    machine.put_first(python.parent)
    assert machine.report()["python"] == str(python)
    shutil.rmtree(machine.root / "doomed")
    assert machine.report()["python"] == str(PYTHON)
    assert machine.installs == 1


def test_a_python_that_was_overwritten_is_checked_again(machine):
    python = pythons.private_copy(machine.root / "doomed")
    machine.put_first(python.parent)
    machine.report()
    machine.script("broken", "exit 2").replace(python)
    assert machine.report("hook")["python"] == str(PYTHON)


def test_another_python_version_gets_its_own_environment(machine):
    others = set(pythons.installed()) - {sys.version_info[:2]}
    if max(others, default=(0, 0)) < (3, 11):
        pytest.skip("only one Python 3.11+ is installed")
    first = machine.report()
    (machine.runtime / "python").unlink()
    machine.script("python3", f'exec {shlex.quote(str(pythons.installed()[max(others)]))} "$@"')
    assert machine.report()["dependency"] != first["dependency"]
