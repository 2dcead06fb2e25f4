from tests.repo import ROOT

FULL = (ROOT / "examples/draft.md").read_text("utf-8")
LITE = (ROOT / "examples/draft-lite.md").read_text("utf-8")


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)
