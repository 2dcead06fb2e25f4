import os
import pty
import select
import shlex
import shutil
import subprocess

import pytest

from tests.repo import AA_MA

START = {
    "bash": (["--norc", "-i"], "source <(aa-ma completion bash)"),
    "zsh": (["-f", "-i"], "autoload compinit; compinit -u -D; source <(aa-ma completion zsh)"),
}


def test_candidates_come_from_the_parsers_and_the_project(demo):
    (demo.root / ".claude/dev/active/d$(touch x)").mkdir()
    expected = {
        "aa-ma boa": ["board"],
        "aa-ma board --w": ["--watch"],
        "aa-ma archive --undo d": ["demo"],
        "aa-ma status --task=": ["--task=demo"],
        "aa-ma done --task demo 1": ["1.1", "1.2"],
        "aa-ma close --task=demo ": ["1", "2", "3"],
        "aa-ma completion z": ["zsh"],
        "aa-ma report --out ": [],
        "aa-ma done 1.1 --result 'unclosed": [],
        "aa-ma nonsense ": [],
    }
    found = {line: demo.ok("completion", "zsh", f"--line={line}").split() for line in expected}
    assert found == expected


def environment(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"no {shell} on PATH")
    program = tmp_path / "aa-ma"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(AA_MA)} "$@"\n')
    program.chmod(0o755)
    return {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "TERM": "xterm"}


@pytest.mark.parametrize("shell", START)
def test_tab_completes_in_a_real_shell(demo, tmp_path, shell):
    env, (flags, load) = environment(shell, tmp_path), START[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    def type_until(keys, expected):
        os.write(ours, keys.encode())
        seen = b""
        while expected.encode() not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen(
        [shell, *flags], cwd=demo.root, env=env, start_new_session=True, **streams
    ) as process:
        try:
            type_until(f"{load}; echo $((6*7))ready\n", "42ready")
            type_until("aa-ma statu\t--ta\tde\t\n", "demo (active)")
            type_until("aa-ma status --line --task=de\t\n", "demo 0/4")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_fish_completes_names_and_files(demo, tmp_path):
    lines = ("aa-ma export de", "aa-ma report --out cod")
    script = "aa-ma completion fish | source; " + "; ".join(f"complete -C '{x}'" for x in lines)
    env = environment("fish", tmp_path)
    output = subprocess.check_output(["fish", "-c", script], cwd=demo.root, env=env, text=True)
    assert [line.split("\t")[0] for line in output.splitlines()] == ["demo", "code.txt"]
