"""Shows `aa-ma run` in a scratch repository, with a script as the agent. No model is needed.

The agent fails a check on one step and skips a test on another. The run retries both, passes over
a HITL step and stops at a HARD gate. Run it as `python3 examples/overnight.py [FOLDER]`.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from walkthrough import HERE, LAUNCHER, make_repository

WAITING = 3  # how `aa-ma run` exits when all that is left needs a person
FILES = {
    ".gitignore": "__pycache__/\n",
    "bill.py": """\
def split(total, people):
    return [total // people] * people


def show(amount):
    return f"{amount / 100:.2f}"
""",
    "test_bill.py": """\
import unittest

from bill import show, split


class BillTest(unittest.TestCase):
    def test_no_cent_is_lost(self):
        self.assertEqual(sum(split(100, 3)), 100)

    def test_show(self):
        self.assertEqual(show(250), "2.50")
""",
}


def aa_ma(*args: str, exits: int = 0, quietly: bool = False) -> None:
    print(f"$ aa-ma {shlex.join(args)}", flush=True)
    output = subprocess.DEVNULL if quietly else None
    if subprocess.run([*LAUNCHER, *args], stdout=output).returncode != exits:
        sys.exit("The demonstration stopped: that call did not end as expected.")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(tempfile.mkdtemp(prefix="aa-ma-"), "bill")
    make_repository(folder.resolve(), HERE / "overnight" / "plan.md")
    for name, content in FILES.items():
        Path(name).write_text(content, encoding="utf-8")
    subprocess.run(["git", "add", *FILES], check=True)
    subprocess.run(["git", "commit", "-q", "-m", "Split a bill"], check=True)
    shutil.copy(HERE / "overnight" / "agent.py", ".git/agent.py")  # where it is not the project's
    aa_ma("new", "bill", "--from", "plan.md", quietly=True)
    aa_ma("run", "--command", "python3 .git/agent.py", "--no-review", exits=WAITING)
    print(f"\nTry `aa-ma board`, `aa-ma report` and `git log` in {Path.cwd()}")


if __name__ == "__main__":
    main()
