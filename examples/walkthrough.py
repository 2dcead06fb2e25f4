"""Takes examples/draft.md from draft to archive in a scratch repository. No model is needed.

It plays both parts: the agent, which writes the code and calls the verbs, and the user, who
approves the HARD gate. Run it as `python3 examples/walkthrough.py [FOLDER]`.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAUNCHER = ["sh", (HERE.parent / "bin" / "aa-ma").as_posix()]
COUNTER = """\
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    print(len(file.read().split({separator})))
"""


def aa_ma(*args: str, refused: bool = False) -> None:
    print(f"\n$ aa-ma {shlex.join(args)}", flush=True)
    # One stream, so that a refusal stays under its call when the output is piped.
    if subprocess.run([*LAUNCHER, *args], stderr=subprocess.STDOUT).returncode != int(refused):
        sys.exit("The walkthrough stopped: that call did not end as expected.")


def write(name: str, content: str) -> None:
    print(f"\n(the agent writes {name})")
    Path(name).write_text(content, encoding="utf-8")


def user_approves(milestone: str) -> None:
    """Send the hook what a headless Claude Code sends it for this command."""
    print(f"\n> /aa-ma-approve {milestone}")
    payload = {
        "hook_event_name": "UserPromptExpansion",
        "session_id": "walkthrough",
        "command_name": "aa-ma:aa-ma-approve",
        "command_args": milestone,
    }
    env = {**os.environ, "AA_MA_APPROVE_UNATTENDED": "1"}
    answer = subprocess.check_output(
        [*LAUNCHER, "hook"], input=json.dumps(payload).encode(), env=env
    )
    print(json.loads(answer)["systemMessage"].splitlines()[-1])


def make_repository(folder: Path, draft: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty; name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "AA_MA_"))]:
        del os.environ[name]
    subprocess.run(["git", "init", "-q", "-b", "main"], check=True)
    settings = {"user.name": "Walkthrough", "user.email": "walkthrough@example.invalid"}
    for key, value in (settings | {"commit.gpgsign": "false"}).items():
        subprocess.run(["git", "config", key, value], check=True)
    Path(".git/info/exclude").write_text(f"{draft.name}\n")
    shutil.copy(draft, draft.name)


def first_milestone() -> None:
    write("sample.txt", "un café\ndeux thés\n")
    aa_ma("done", "1.1", "--result", "Four words on two lines", "--only", "--stage", "sample.txt")
    write("wordcount.py", COUNTER.format(separator='" "'))
    aa_ma("done", "1.2", "--result", "Prints the count", "--only", "--stage", "wordcount.py")
    aa_ma("close", "1", refused=True)  # the counter misses line breaks, and the check sees it
    write("wordcount.py", COUNTER.format(separator=""))
    aa_ma("fact", "Split with no argument: splitting on a space misses line breaks.")
    aa_ma("close", "1", "--result", "Counts across lines", "--only", "--stage", "wordcount.py")


def second_milestone() -> None:
    aa_ma("start", "2.1", "--answer", "Put it in USAGE.md")
    write("USAGE.md", "Run `python3 wordcount.py FILE`.\n")
    aa_ma("done", "2.1", "--result", "One line of usage", "--only", "--stage", "USAGE.md")
    aa_ma("close", "2", refused=True)
    user_approves("2")
    aa_ma("close", "2")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(tempfile.mkdtemp(prefix="aa-ma-"), "words")
    make_repository(folder.resolve(), HERE / "draft.md")
    aa_ma("new", "wordcount", "--from", "draft.md")
    first_milestone()
    second_milestone()
    aa_ma("archive", "wordcount")
    aa_ma("audit")
    print(f"\nThe finished task is in {Path('.claude/dev/completed/wordcount').resolve()}")


if __name__ == "__main__":
    main()
