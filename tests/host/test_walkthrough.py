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
