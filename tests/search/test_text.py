"""What the reader of the text output sees."""

from aa_ma.search import display
from aa_ma.system import templates
from tests.search.test_search import NOTES, ROADMAP, hits, write_notes

FILLER = "Nothing much happened on that particular day. "


def test_an_excerpt_finishes_its_last_sentence():
    deciding = "So after a long talk with everyone who had a view, we chose the blue one."
    text = f"The walrus came up. {FILLER * 8}{deciding} {FILLER * 9}"
    assert display.excerpt(text, ["walrus"]).endswith(f"{deciding}…")


def test_an_excerpt_of_one_endless_sentence_is_cut_between_words():
    for width in range(1, 12):
        text = f"{'x' * width} {'elephant ' * 70}walrus {'elephant ' * 70}"
        assert set(display.excerpt(text, ["walrus"]).strip("…").split()) == {"elephant", "walrus"}


def test_the_pieces_of_a_long_line_share_one_address(repo):
    write_notes(repo, long=f"A walrus came. {FILLER * 60}The walrus left.")
    shown = repo.ok("search", "walrus")
    assert shown.count(f"{NOTES}/long.md:1") == 1
    assert "A walrus came." in shown
    assert "The walrus left." in shown


def test_a_heading_may_hold_a_greater_than_sign(repo):
    write_notes(repo, herd="# Herd\n## When count > 0\nA walrus.\n")
    assert repo.ok("search", "walrus").split("\n")[0].endswith(" When count > 0")


def test_a_generated_report_is_passed_over_until_someone_edits_it(repo):
    repo.old_task("shop", ROADMAP)
    path, report = ".claude/dev/active/shop/shop-technical-report.md", templates.stamped("Walrus.")
    repo.write(path, report)
    assert hits(repo, "walrus") == []
    repo.write(path, f"Our own words.\n{report}")
    assert [hit["path"] for hit in hits(repo, "walrus")] == [path]
