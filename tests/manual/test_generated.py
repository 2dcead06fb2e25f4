import runpy

from tests.repo import ROOT


def test_generated_pages_have_not_drifted():
    pages = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()
    assert len(pages) == 4
    for path, content in pages.items():
        assert path.read_text("utf-8") == content, "run `python scripts/reference.py`"


def test_a_flag_with_a_negative_form_is_listed_with_both():
    assert "| `--pin, --no-pin` | keep it hot |" in (ROOT / "docs/command-line.md").read_text(
        "utf-8"
    )
