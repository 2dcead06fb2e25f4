import json
import os
import shlex
import shutil
import signal
import socket
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from tests.install import pythons
from tests.install.machine import COMPACT, STARTUP, installer, pin, small_plugin, state, wait_for
from tests.install.plugin import link


def hold_installs(machine) -> Path:
    """Make uv stop after its work, before the launcher has seen it end, while a file exists."""
    hold, sleep = machine.root / "hold", shutil.which("sleep")
    hold.touch()
    pause = f"echo > {shlex.quote(f'{hold}ing')}; while [ -e {shlex.quote(str(hold))} ]"
    machine.add_uv(
        f'[ -z "$HELD" ] && {{ HELD=1 "$0" "$@"; {pause}; do {sleep} 0.05; done; exit; }}'
    )
    return hold


@pytest.fixture
def unplugged(machine):
    """The index is a loopback port that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        machine.env = {k: v for k, v in machine.env.items() if not k.startswith(("PIP", "UV"))}
        machine.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": url}
        machine.env |= {"UV_NO_CONFIG": "1", "UV_DEFAULT_INDEX": url}
        yield machine


def test_uv_installs_where_there_is_one(machine):
    report = machine.report()
    assert installer(report) == "uv"
    assert Path(report["dependency"]).is_relative_to(machine.runtime)


def test_pip_installs_without_uv_and_writes_only_to_its_own_folder(pip_machine):
    before = state(pip_machine.plugin) | state(pip_machine.project)
    assert installer(pip_machine.report()) == "pip"
    assert state(pip_machine.plugin) | state(pip_machine.project) == before
    assert [path.name for path in pip_machine.home.glob("*/*")] == ["aa-ma"]


def test_pip_takes_over_when_uv_fails(machine):
    machine.add_uv("exit 2")
    assert installer(machine.report()) == "pip"


def test_a_python_without_pip_uses_the_wheel_of_ensurepip(pip_machine):
    pip_machine.put_first(pythons.private_copy(pip_machine.root / "python").parent)
    assert installer(pip_machine.report()) == "pip"


def test_without_ensurepip_any_pip_or_uv_will_do(pip_machine):
    python = pythons.private_copy(pip_machine.root / "debian", without=("ensurepip",))
    pip_machine.put_first(python.parent)
    assert "apt install python3-venv" in pip_machine.notice()
    pip_machine.script("pip3", f'exec {shlex.quote(sys.executable)} -m pip "$@"')
    assert installer(pip_machine.report()) == "pip"
    shutil.rmtree(pip_machine.runtime)
    pip_machine.add_uv()
    assert installer(pip_machine.report()) == "uv"


def test_debians_pip_package_is_unpacked_as_a_last_resort(pip_machine):
    """The download is played by a script, which hands over a package of the same layout."""
    if not shutil.which("dpkg-deb"):
        pytest.skip("needs dpkg-deb")
    python = pythons.private_copy(pip_machine.root / "debian", without=("ensurepip",))
    pip_machine.put_first(python.parent)
    tree = pip_machine.root / "package"
    wheels = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    shutil.copytree(wheels, tree / "usr" / "share" / "python-wheels")
    (tree / "DEBIAN").mkdir(mode=0o755)
    (tree / "DEBIAN" / "control").write_text("Package: pip\nVersion: 1\nArchitecture: all\n")
    link(pip_machine.bin, **{name: shutil.which(name) for name in ("dpkg-deb", "tar")})
    pack = f"dpkg-deb -Znone --build {shlex.quote(str(tree))} pip.deb"
    pip_machine.script("apt-get", f'[ "$*" = "download python3-pip-whl" ] && {pack}')
    assert installer(pip_machine.report()) == "pip"
    assert not list(pip_machine.runtime.rglob("*.deb"))


def test_no_network_gives_one_line_and_hooks_do_not_keep_trying(unplugged):
    message = unplugged.notice()
    assert "Check the network" in message
    assert "127.0.0.1" in Path(message.partition("Details: ")[2]).read_text()
    assert [unplugged.notice(payload) for payload in (COMPACT, "[]", "")] == [message] * 3
    assert unplugged.installs == 1
    assert unplugged.refusal() == message
    assert unplugged.installs == 2


@pytest.mark.parametrize("cue", ["new session", "time"])
def test_hooks_try_again_after_a_failure(machine, cue):
    working = dict(machine.env)
    machine.env |= dict.fromkeys(("PIP_FIND_LINKS", "UV_FIND_LINKS"), machine.project.as_uri())
    machine.notice()
    machine.env = working
    if cue == "time":
        os.utime(next(machine.runtime.glob("*.failed")), (0, time.time() - 3600))
    payload = COMPACT if cue == "time" else STARTUP
    assert machine.report("hook", stdin=payload)["stdin"] == payload
    assert not list(machine.runtime.glob("*.failed"))


def test_concurrent_first_uses_install_once(machine):
    processes = [machine.start(verb, stdin=COMPACT) for verb in ("hook", "status") * 3]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert len({report["dependency"] for report in reports}) == 1
    assert machine.installs == 1


def test_a_killed_install_leaves_nothing_that_is_believed(machine):
    hold = hold_installs(machine)
    process = machine.start("status")
    wait_for(Path(f"{hold}ing").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert list(machine.runtime.glob("build-*"))
    assert not list(machine.runtime.glob("*/lib"))
    machine.add_uv()
    assert installer(machine.report("hook", stdin=COMPACT)) == "uv"
    assert not list(machine.runtime.glob("build-*"))


def test_an_install_outlives_the_hook_that_claude_code_cancels(machine):
    hold = hold_installs(machine)
    process = machine.start("hook", stdin=STARTUP)
    wait_for(Path(f"{hold}ing").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate(timeout=30)  # the build does not keep the hook's pipes open
    hold.unlink()
    wait_for(lambda: list(machine.runtime.glob("*/lib")))
    installs = machine.installs
    machine.report()
    assert machine.installs == installs


def test_hooks_stop_waiting_for_a_slow_install(machine):
    hold = hold_installs(machine)
    first = machine.start("status")
    wait_for(Path(f"{hold}ing").exists)
    os.utime(machine.runtime / "lock", (0, time.time() - 60))  # as if it had begun a minute ago
    began = time.monotonic()
    assert "still installing" in machine.notice(COMPACT)
    assert time.monotonic() - began < 20
    hold.unlink()
    assert "dependency" in first.communicate()[0]


def test_a_cache_that_cannot_be_made_names_the_fix(machine):
    (machine.home / ".cache").touch()
    assert "XDG_CACHE_HOME" in machine.refusal()
    assert machine.notice() == machine.refusal()


def test_the_cache_follows_xdg_unless_that_is_relative(machine):
    machine.env["XDG_CACHE_HOME"] = "cache"
    assert Path(machine.report()["dependency"]).is_relative_to(machine.runtime)
    machine.env["XDG_CACHE_HOME"] = str(machine.root / "cache")
    assert Path(machine.report()["dependency"]).is_relative_to(machine.root / "cache" / "aa-ma")


def test_an_update_installs_only_if_the_pins_changed(machine):
    old_launcher, old = machine.launcher, machine.report()
    update = small_plugin(machine.plugin.with_name("0.2.0"))
    machine.launcher = update / "bin" / "aa-ma"
    assert Path(machine.report()["source"]).is_relative_to(update)
    assert machine.installs == 1
    (update / "requirements.txt").write_text(pin("mdurl") + pin("smmap"))
    assert Path(machine.report()["dependency"]).parents[1].joinpath("smmap").is_dir()
    machine.launcher = old_launcher  # still used by a session that began before the update
    assert machine.report() == old
    assert machine.installs == 2


def test_only_the_newest_environments_are_kept(machine):
    used = []
    for release in range(5):
        (machine.plugin / "requirements.txt").write_text(f"# {release}\n{pin('mdurl')}")
        used.append(Path(machine.report()["dependency"]))
    assert [path.exists() for path in used] == [False, False, True, True, True]
    assert len(list(machine.runtime.glob("*.log"))) == 3
