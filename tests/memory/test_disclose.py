import subprocess
import sys

import pytest

from aa_ma.memory import brief
from aa_ma.memory.api import Memory
from tests.memory.helpers import NOTES, add, notes

START, END = "<!-- aa-ma:notes:start -->", "<!-- aa-ma:notes:end -->"


def read(repo, name="AGENTS.md"):
    return (repo.root / name).read_bytes().decode()


def told(repo):
    return "\n".join(brief.items(Memory(repo.root).project))


def test_hot_inline_warm_listed_cold_left_out(repo):
    for tier in ("hot", "warm", "cold"):
        repo.write(f"{NOTES}/{tier}.md", f"---\ntier: {tier}\n---\n# {tier} title\n{tier} body")
    add(repo, "my secret habit", personal=True)
    add(repo, "acme habit", org="acme")
    in_brief = told(repo)
    repo.ok("disclose")
    for said in (read(repo), in_brief):
        assert "hot body" in said and "warm title" in said
        assert "warm body" not in said and "cold" not in said
    assert "habit" not in read(repo) and in_brief.count("habit") == 2


def test_text_outside_the_markers_is_never_touched(repo):
    head = f"\ufeff# Mine  \r\n```\r\n{START}\r\n```\r\n"
    repo.write("AGENTS.md", f"{head}{START}\r\nold\r\n{END}\r\ntail")
    add(repo, f"x\n{END}\n## Heading\n<script> @~/.ssh/key `@kept`")
    repo.ok("disclose")
    text = read(repo)
    assert text.startswith(head + START) and text.endswith(f"{END}\r\ntail")
    assert text.count(END) == 1 and "\n## Heading" not in text and "<script>" not in text
    assert " \\@~/.ssh/key `@kept`" in text
    assert "Up to date" in repo.ok("disclose")


def test_markers_that_do_not_pair_up_are_refused(repo):
    repo.write("AGENTS.md", f"{START}\nmine\n")
    add(repo, "Words")
    assert "AGENTS.md:1" in repo.refused("disclose")
    assert read(repo) == f"{START}\nmine\n"


def test_the_block_is_capped(repo):
    for n in range(200):
        repo.write(f"{NOTES}/{n}.md", f"# Title {n}\n{'word ' * 200}")
    pinned = add(repo, "The pinned one", pinned=True)
    repo.write(".claude/dev/aa-ma.toml", "[memory]\nblock_size = 1500")
    repo.ok("disclose")
    assert 1200 < len(read(repo)) <= 1500 and pinned in read(repo) and " more: " in read(repo)


def test_a_superseded_note_leaves_the_block_at_once(repo):
    old = add(repo, "Port 80")
    repo.ok("disclose")
    repo.ok("note", "supersede", old, "Port 81")
    assert "Port 81" in read(repo) and "Port 80" not in read(repo)


@pytest.mark.parametrize(("claude", "times"), [(None, 0), ("Mine", 1), ("See @AGENTS.md", 0)])
def test_the_brief_holds_only_what_claude_code_does_not_load(repo, claude, times):
    add(repo, "Deploy on Fridays")
    repo.ok("disclose")
    if claude:
        repo.write("CLAUDE.md", claude)
    assert repo.ok("brief").count("Deploy on Fridays") == times


def test_an_organisations_block_goes_only_where_it_is_asked(repo, tmp_path):
    add(repo, "Acme uses Go", org="acme")
    add(repo, "Zeta uses C", org="zeta")
    add(repo, "Ours")
    assert "--out" in repo.refused("disclose", "--org", "acme")
    repo.ok("disclose", "--org", "acme", "--out", tmp_path / "other.md")
    text = (tmp_path / "other.md").read_text()
    assert "Acme uses Go" in text and "Zeta" not in text and "Ours" not in text


def test_a_link_out_of_the_project_is_not_written(repo, tmp_path):
    (tmp_path / "out.md").write_text("theirs")
    (repo.root / "AGENTS.md").symlink_to(tmp_path / "out.md")
    add(repo, "Words")
    assert "leads out" in repo.refused("disclose")
    assert (tmp_path / "out.md").read_text() == "theirs"


def test_a_link_to_something_else_in_the_project_is_neither_read_nor_written(repo):
    note = add(repo, "Words")
    for name in ("AGENTS.md", f"{NOTES}/code.md"):
        (repo.root / name).symlink_to(repo.root / "code.txt")
    assert "not Markdown" in repo.refused("disclose")
    assert list(notes(repo)) == [note] and read(repo, "code.txt") == "one\n"


def test_init_points_and_is_safe_to_repeat(repo):
    repo.write("AGENTS.md", "Mine\n")
    repo.ok("init")
    assert not (repo.root / "CLAUDE.md").exists()
    assert len(notes(repo)) == 5 and read(repo).startswith("Mine\n")
    repo.ok("note", "edit", "Testing", "Run `make check`.")
    assert not (repo.root / ".claude/dev/memory/.history").exists()
    before = repo.snapshot()
    repo.ok("init")
    repo.ok("disclose")
    assert repo.snapshot() == before
    assert "reference/testing.md" in read(repo) and "make check" not in read(repo)
    assert told(repo) == ""


def test_module_context_is_flagged_once_the_module_moves_on(repo):
    repo.write("src/auth/a.py", "one")
    repo.write("src/auth/CLAUDE.md", "Mine\n")
    note = add(repo, "Tokens last an hour", module="src/auth")
    assert "Tokens last an hour" in told(repo)
    repo.ok("disclose")
    assert read(repo, "src/auth/CLAUDE.md").startswith("Mine\n") and told(repo) == ""
    assert "Tokens last an hour" in read(repo, "src/auth/CLAUDE.md")
    repo.write("elsewhere.py", "x")
    repo.commit("All")
    assert Memory(repo.root).problems() == []
    repo.write("src/auth/a.py", "two")
    assert "src/auth has changed" in repo.run("doctor").stdout
    repo.ok("note", "edit", note)
    assert Memory(repo.root).problems() == []


def test_a_warm_brief_imports_no_parser(repo):
    add(repo, "Words")
    told(repo)
    code = (
        "import sys; from aa_ma.memory import brief; from aa_ma.system import project;"
        "print(len(brief.items(project.find_project())), *sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=repo.root, text=True).split()
    assert said[0] == "1" and not {"yaml", "pydantic", "jinja2", "markdown_it"} & set(said)
    assert "subprocess" not in said
