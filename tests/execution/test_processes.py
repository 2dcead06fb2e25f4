import os

import psutil
import pytest

from aa_ma.system import processes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs job control")


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_timeout_ends_children_in_other_groups_orphans_and_those_with_no_environment(tmp_path):
    new_session = "import os, time; os.setsid(); time.sleep(300)"
    script = f"""
        ({psutil.Process().exe()} -c '{new_session}' & echo $!)
        env -i {psutil.Process().exe()} -c '{new_session}' & echo $!
        set -m
        sleep 300 & echo $!
        (env -i sleep 300 & echo $!)
        wait"""
    ran = processes.run(script, tmp_path, 3)
    assert ran.exit_code is None and len(ran.stdout.split()) == 4
    assert not any(map(is_running, ran.stdout.split()))


def test_it_ends_nothing_that_another_call_started(tmp_path):
    other = processes.run("set -m; sleep 300 >/dev/null 2>&1 & echo $!", tmp_path, 60).stdout
    try:
        assert processes.run("sleep 300", tmp_path, 0.1).exit_code is None
        assert is_running(other)
    finally:
        psutil.Process(int(other)).kill()
