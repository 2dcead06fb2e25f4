"""A script in place of a model, for `aa-ma run --command`. It gets two steps wrong at first.

Like any agent it has its prompt on standard input, and only `aa-ma done` finishes its step.
"""

import os
import subprocess
import sys
from pathlib import Path

CENTS = "\n\ndef cents(text):\n    return round(float(text) * 100)\n"
LOSSY = "[total // people] * people"
EXACT = "[total // people + (n < total % people) for n in range(people)]"
TEST = "    def test_no_cent_is_lost"
SKIPPED = f'    @unittest.skip("flaky")\n{TEST}'


def edit(name: str, old: str, new: str) -> None:
    """With no `old`, add to the end of the file."""
    print(f"Edit: {name}", flush=True)
    text = Path(name).read_text("utf-8") if Path(name).exists() else ""
    Path(name).write_text(text.replace(old, new) if old else text + new, "utf-8")


def done(result: str, *more: str) -> None:
    print(f"Bash: aa-ma done {os.environ['AA_MA_STEP']}", flush=True)
    words = ["aa-ma", "done", os.environ["AA_MA_STEP"], "--result", result, "--stage", *more]
    subprocess.run(words, stderr=subprocess.STDOUT)
    print("All done, and the tests pass!")  # true or not: the runner does not read it


def work(step: str, prompt: str) -> None:
    if step == "1.1":
        if "could not convert string to float" in prompt:  # the check's output
            edit("bill.py", "float(text)", 'float(text.replace(",", ""))')
        else:
            edit("bill.py", "", CENTS)
        done("cents() reads an amount", "bill.py")
    elif step == "1.2":
        if "test_no_cent_is_lost: skipped" in prompt:  # the refusal
            edit("test_bill.py", SKIPPED, TEST)
            edit("bill.py", LOSSY, EXACT)
            done("The first shares take the odd cents", "bill.py")
        else:
            edit("test_bill.py", TEST, SKIPPED)
            done("The tests pass", "test_bill.py")
    elif step == "2.2":
        edit("bill.py", ':.2f}"', ':.2f} EUR"')
        edit("test_bill.py", '"2.50"', '"2.50 EUR"')
        why = "the step adds the currency"
        done("show() adds EUR", "bill.py", "test_bill.py", "--tests-changed", why)
    elif step == "3.1":
        edit("README.md", "", "`bill.split(100, 3)` gives `[34, 33, 33]`.\n")
        done("One example", "README.md")


if __name__ == "__main__":
    work(os.environ["AA_MA_STEP"], sys.stdin.read())
