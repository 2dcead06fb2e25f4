from tests.repo import ROOT

# Not strict, so that a test can finish a step without writing its files.
FULL = (ROOT / "examples/draft.md").read_text("utf-8").replace("**Proof:** strict\n", "")
LITE = (ROOT / "examples/draft-lite.md").read_text("utf-8")


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)
