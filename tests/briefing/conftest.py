import subprocess
import sys

import pytest


@pytest.fixture
def host():
    """Starts a process that stands for a running Claude Code."""
    started = []

    def start():
        wait = [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()"]
        started.append(subprocess.Popen(wait, stdin=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.communicate()
