"""The guard's verdict on many commands. For `commands.txt`, the truth is what bash and git do."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aa_ma.commits import shell
from aa_ma.hosts.hooks import guards
from aa_ma.hosts.hooks.event import Event
from tests.commits.conftest import SIGNATURE

HERE = Path(__file__).parent
CASES = json.loads((HERE / "cases.json").read_text("utf-8"))


def commands():
    """@M is a quoted message, @T a bare one, @E one with escapes, and ⏎ a line end."""
    for line in (HERE / "commands.txt").read_text("utf-8").splitlines():
        forms = []
        for last in (SIGNATURE, "Not signed"):
            text = f"Subject\n\n{last}"
            command = line.replace("@M", f"'{text}'").replace("@T", text).replace("⏎", "\n")
            forms.append(command.replace("@E", text.replace("\n", "\\n")))
        yield from dict.fromkeys(forms)


def is_denied(project, command):
    payload = {"cwd": str(project.root), "tool_input": {"command": command}}
    return guards.commit_check(Event(payload)) is not None


@pytest.mark.parametrize(
    "case", [c for c in CASES if c["expect"] != "either"], ids=lambda c: c["id"]
)
def test_recorded_cases(project, case):
    for name, content in case.get("files", {}).items():
        project.write(name, content)
    assert is_denied(project, case["command"]) == (case["expect"] == "deny")


@pytest.mark.parametrize("command", list(commands()))
def test_the_verdict_matches_what_really_happens(project, command):
    project.write("signed.txt", f"Subject\n\n{SIGNATURE}\n")
    project.write("unsigned.txt", "Subject\n")
    before, denied = project.git("rev-parse", "HEAD"), is_denied(project, command)
    subprocess.run(["bash", "-c", command], cwd=project.root, input=b"", capture_output=True)
    made = project.git("log", "-z", "--format=%B", f"{before}..HEAD").split("\0")[:-1]
    assert made or SIGNATURE not in command, "a signed form should commit"
    assert denied == any(not {SIGNATURE, "[ad-hoc]"} & set(text.split("\n")) for text in made)


PIECES = "git commit -m -F - x ' \" $( ) ` <<EOF EOF \n ; && || | > < { } if then fi for do done"
PIECES += (
    " cd eval bash -c f() f $x ${ \\ é \0 \ud800 printf %s env xargs ! = $'\\ud800' find -exec"
)


@given(st.lists(st.sampled_from([*PIECES.split(" "), " ", " ", "git commit "]), max_size=25))
def test_any_text_gives_commits_in_known_folders(pieces):
    for joint in ("", " "):
        assert all(Path(c.folder).is_dir() for c in shell.commits_in(joint.join(pieces), str(HERE)))


@pytest.mark.parametrize("tail", ["f() { f; f; }; f", "(" * 3000 + "x" + ")" * 3000])
def test_a_command_too_deep_to_follow_keeps_its_earlier_verdict(project, tail):
    assert is_denied(project, f"git commit -m x\n{tail}")
