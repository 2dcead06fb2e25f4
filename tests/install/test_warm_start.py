import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.install.machine import small_plugin, state

# A main that imports every module it can, and lists the files that had to be compiled for that.
WATCHER = """
import sys

def main():
    compiled = []
    sys.addaudithook(lambda event, args: event == "compile" and compiled.append(str(args[1])))
    if sys.argv[1:] == ["all"]:
        import aa_ma.late, mdurl
    print([name for name in compiled if "aa-ma" in name])
"""


def watch_compiling(plugin: Path) -> None:
    (plugin / "src" / "aa_ma" / "cli" / "main.py").write_text(WATCHER)
    (plugin / "src" / "aa_ma" / "late.py").write_text("VALUE = 1\n")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["machine", "pip_machine"])
def test_once_built_nothing_is_compiled_or_written(request, kind):
    machine = request.getfixturevalue(kind)
    machine.env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPYCACHEPREFIX": str(machine.project)}
    for plugin in (machine.plugin, small_plugin(machine.plugin.with_name("0.2.0"))):
        watch_compiling(plugin)
        machine.launcher = plugin / "bin" / "aa-ma"
        machine.run("hook")
        before = state(machine.root)
        assert machine.run("all").stdout == "[]\n"
        assert state(machine.root) == before
        assert not list(plugin.rglob("*.pyc"))


def test_source_edited_in_place_is_picked_up_and_cached_again(machine):
    watch_compiling(machine.plugin)
    machine.run("all")
    (machine.plugin / "src" / "aa_ma" / "late.py").write_text("print('edited')\n")
    assert "late.py" in machine.run("all").stdout
    assert machine.run("all").stdout == "edited\n[]\n"


def test_a_warm_start_needs_no_program_on_path(machine):
    first = machine.report()
    shutil.rmtree(machine.bin)
    assert machine.report() == first


def test_a_read_only_cache_serves_an_updated_plugin(machine):
    bwrap = shutil.which("bwrap")
    read_only = [bwrap, "--ro-bind", "/", "/", "--dev", "/dev"]
    if not bwrap or subprocess.run([*read_only, "true"], check=False).returncode:
        pytest.skip("needs a working bubblewrap")
    machine.report()
    (machine.runtime / "python").unlink()
    update = small_plugin(machine.plugin.with_name("0.2.0"))
    machine.launcher = bwrap
    report = machine.report(*read_only[1:], str(update / "bin" / "aa-ma"))
    assert Path(report["source"]).is_relative_to(update)


def test_an_idle_hook_of_the_real_program_imports_no_dependency(machine, built_runtime, plugin):
    """Python lists its imports on request; the remembered interpreter is a script that asks."""
    python = (built_runtime / "python").read_text().strip()
    machine.runtime.mkdir(parents=True)
    for environment in built_runtime.glob("*/lib"):
        (machine.runtime / environment.parent.name).symlink_to(environment.parent)
    timed = machine.script("timed", f'exec "{python}" -X importtime "$@"')
    (machine.runtime / "python").write_text(f"{timed}\n")
    machine.launcher = plugin / "bin" / "aa-ma"
    payload = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    done = machine.run("hook", stdin=json.dumps(payload))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, done.stdout) == (0, "")
    assert "aa_ma.hosts.hooks.payload" in imported
    libraries = {path.name for path in built_runtime.glob("*/lib/*")}
    assert not imported & {"site", "first_use", "pathlib", "typing", "subprocess", *libraries}
