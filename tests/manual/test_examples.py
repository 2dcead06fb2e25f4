"""Every example in the manual is run."""

import json
import re
import subprocess
import sys

import pytest

from tests.manual import pages
from tests.manual.shell import shell
from tests.repo import ROOT, Repo

DRAFT = (ROOT / "examples/draft.md").read_text("utf-8")
NO_NEW_FILES = DRAFT.replace(" (new)", "")  # for pages that finish a step with other files


def sessions(path):
    """Each command of the page's console blocks, with the lines that it is said to print."""
    for block in pages.fences(path, "console"):
        for example in re.split(r"(?m)^ *\$ ", block.replace("\\\n", " "))[1:]:
            heredoc = re.match(r"(?s)[^\n]*<<-?'?(\w+).*?\n\1\n", example)
            command = heredoc[0] if heredoc else example.partition("\n")[0]
            yield command, example.removeprefix(command).strip().splitlines()


def with_blocks(language):
    return pytest.mark.parametrize(
        "page", [page for page in pages.DOCS if pages.fences(page, language)], ids=pages.name
    )


@with_blocks("console")
def test_console_blocks(repo, page):
    repo.new_task("wordcount", DRAFT if page.name == "first-task.md" else NO_NEW_FILES)
    for command, shown in sessions(page):
        done = shell(repo, command)
        printed = " ".join((done.stdout + done.stderr).split())
        assert done.returncode == int(command.endswith("# refused")), (command, printed)
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("…"))
            assert re.search(pattern, printed), (command, line, printed)


@pytest.mark.parametrize("name", ["gates.md", "memory.md"])
def test_shell_blocks_that_need_no_other_service(repo, home, monkeypatch, name):
    repo.write(".claude/dev/allowed_signers", "")
    repo.write("AGENTS.md", "# Agents\n")
    repo.commit("Set up")
    repo.new_task("wordcount", NO_NEW_FILES)
    repo.ok("done", "1.1", "--result", "r")
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    Repo(home).write(".claude/agents/reviewer.md", "---\nname: reviewer\n---\nReview.\n")
    Repo(home).write(".config/aa-ma/aa-ma.toml", '[memory]\ncommand = "false"\n')
    repo.ok("note", "add", "Use tabs.", "--org", "acme")
    monkeypatch.setenv("RUNNER_TEMP", str(home))
    blocks = pages.fences(ROOT / "docs" / name, "sh")
    assert blocks
    for number, line in enumerate("".join(blocks).splitlines()):
        repo.write(f".claude/dev/memory/{number}.md", f"# Note {number}\n\nTo commit.\n")
        done = shell(repo, line)
        assert done.returncode == 0, (line, done.stderr)


@with_blocks("python")
def test_python_blocks(repo, page):
    for block in pages.fences(page, "python"):
        subprocess.run([sys.executable, "-c", block], cwd=repo.root, check=True)


@with_blocks("toml")
def test_settings_blocks(repo, home, page):
    for block in pages.fences(page, "toml"):
        if not block.lstrip().startswith("["):  # another tool's file
            continue
        (home / ".config/aa-ma").mkdir(parents=True, exist_ok=True)
        (home / ".config/aa-ma/aa-ma.toml").write_text(block)
        assert "aa-ma.toml" not in repo.run("doctor").stdout


@with_blocks("json")
def test_json_blocks(page):
    for block in pages.fences(page, "json"):
        assert json.loads(block)


def test_the_checks_and_roadmap_of_the_reference_pages(repo):
    (roadmap, _) = pages.fences(ROOT / "docs/file-format.md", "markdown")
    repo.old_task("demo", "## Milestone 1: Earlier\n- Status: COMPLETE\n" + roadmap)
    repo.write(repo.path("tests"), pages.fences(ROOT / "docs/proof.md", "yaml")[0])
    assert repo.json("status")["tasks"][0]["problems"] == []
    assert repo.next() == ("ask", "2.1")


def test_the_shipped_task_is_one_that_the_product_accepts(repo):
    for path in (ROOT / "examples/wordcount").iterdir():
        repo.write(f".claude/dev/completed/wordcount/{path.name}", path.read_bytes())
    (task,) = repo.json("status", "--all")["tasks"]
    assert task["problems"] == [] and {m["status"] for m in task["milestones"]} == {"COMPLETE"}
    repo.ok("audit")
