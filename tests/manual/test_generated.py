import runpy

from tests.repo import ROOT


def test_generated_pages_have_not_drifted():
    pages = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()
    assert len(pages) == 2
    for path, content in pages.items():
        assert path.read_text("utf-8") == content, "run `python scripts/reference.py`"
