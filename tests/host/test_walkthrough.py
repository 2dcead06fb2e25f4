import re

from tests.repo import ROOT


def test_the_readmes_example_in_an_empty_home(bare_rig, plugin):
    (bare_rig.home / ".gitconfig").unlink()
    folder = bare_rig.root / "words"
    printed = bare_rig.sh("python3", plugin / "examples/walkthrough.py", folder).stdout
    assert printed.index("its checks fail") < printed.index("Audit passed.")
    made = folder / ".claude/dev/completed/wordcount"
    for kind in ("tasks.md", "tests.yaml"):
        shipped = ROOT / "examples/wordcount" / f"wordcount-{kind}"
        assert (made / shipped.name).read_text("utf-8") == shipped.read_text("utf-8")


def test_the_overnight_demonstration_in_an_empty_home(bare_rig, plugin):
    (bare_rig.home / ".gitconfig").unlink()
    folder = bare_rig.root / "bill"
    printed = bare_rig.sh("python3", plugin / "examples/overnight.py", folder).stdout
    story = (
        'check "reads an amount" fails',
        "step 1.1: done",
        "it weakened a test: test_bill.py",
        "step 1.2: done",
        "step 2.1 waits for you",
        "step 2.2: done",
        "bill: waiting. 4 steps in 6 attempts",
        "Closed milestone 1; criteria: 2 proved",
        "Step 2.2 changed tests (the step adds the currency)",
        "Then: aa-ma approve 3",
    )
    assert re.search(".*".join(map(re.escape, story)), printed, re.S), printed
    assert "step 4.1" not in printed
    assert "skip" not in (folder / "test_bill.py").read_text("utf-8")
    assert bare_rig.sh("git", "-C", folder, "status", "--short").stdout == ""
