"""Exit code 2 from a hook locks the user out of their session."""

import shutil

import pytest

from tests.install.machine import COMPACT


def test_a_hook_never_exits_2_though_a_verb_may(machine):
    assert machine.run("status", "--exit", "2").returncode == 2
    assert machine.run("hook", "--exit", "2").returncode == 1


@pytest.mark.parametrize(
    "missing",
    [
        "scripts",
        "scripts/launcher/first_use.py",
        "scripts/launcher/builder.py",
        "src",
        "requirements.txt",
    ],
)
def test_a_damaged_plugin_names_the_fix(machine, missing):
    shutil.move(machine.plugin / missing, machine.root / "gone")
    assert "/plugin install aa-ma@aa-ma" in machine.notice(COMPACT)
    assert machine.refusal() == machine.notice(COMPACT)


def test_no_home_names_the_fix(machine):
    del machine.env["HOME"]
    assert "Set HOME" in machine.notice()


def test_disabled_hooks_do_nothing_but_verbs_still_run(machine):
    machine.env["AA_MA_HOOKS_DISABLE"] = "1"
    done = machine.run("hook", stdin=COMPACT)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not any(machine.home.iterdir())
    assert machine.report("status")["args"] == ["status"]
