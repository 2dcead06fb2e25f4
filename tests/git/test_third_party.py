"""A task from plan to archive in a real library, with real pre-commit, then squash-merged."""

import shutil

import pytest

from tests.git import tools
from tests.git.helpers import clone, status
from tests.repo import Repo

SOURCE = tools.FOLDER / "humanize-4.12.3.tar.gz"
# Local hooks, because pre-commit would clone any other kind.
HOOKS = """\
default_install_hook_types: [pre-commit, commit-msg]
repos:
  - repo: local
    hooks:
      - { id: lint, name: lint, entry: ruff check --fix --select I, language: system, types: [python], stages: [pre-commit] }
      - { id: format, name: format, entry: ruff format, language: system, types: [python], stages: [pre-commit] }
      - { id: markdown, name: markdown, entry: FORMATTER, language: system, types: [markdown], stages: [pre-commit] }
      - { id: subject, name: subject, entry: conventional-pre-commit, language: system, stages: [commit-msg] }
"""  # noqa: E501
NAMES = ("dozen", "score", "gross", "ream", "myriad")


def draft():
    text = "# Count in *old* units\n\n**Objective:** Name round numbers, such as a_dozen.\n"
    for number, name in enumerate(NAMES):
        milestone = 1 + number // 3
        if number % 3 == 0:
            text += (
                f"\n## Milestone {milestone}: Units\n- Gate: {('SOFT', 'HARD')[milestone - 1]}\n"
            )
            text += "- Acceptance Criteria:\n  - The code is formatted\n\n```yaml checks\n"
            text += "- command: ruff format --check src/humanize/old_*.py\n  covers: [1]\n```\n"
        text += f"\n### Task {milestone}.{number % 3 + 1}: Add {name}\n- Mode: AFK\n"
        text += f"\n```yaml checks\n- command: python src/humanize/old_{name}.py\n```\n"
    return text


def run_task(repo, formatter):
    """`repo` is a checkout of humanize. Every call is made once."""
    tools.use(repo, "pre-commit", "ruff", "conventional-pre-commit", formatter.split()[0])
    repo.write(".pre-commit-config.yaml", HOOKS.replace("FORMATTER", formatter))
    repo.write(".claude/dev/aa-ma.toml", '[git]\nsubject = "chore({task}): {subject}"\n')
    repo.commit("ci: add hooks")
    repo.git("check-ignore", "any.log")
    tools.run(repo, "pre-commit", "install")
    repo.git("checkout", "-q", "-b", "units")
    repo.write("mine.py", "x=1\n")
    repo.git("add", "mine.py")
    repo.write("mine.py", "x=2\n")
    repo.new_task("units", draft())
    for number, name in enumerate(NAMES):
        step, path = f"{1 + number // 3}.{number % 3 + 1}", f"src/humanize/old_{name}.py"
        repo.write(path, f"import os,io\ndef {name}( ):return '{name}'\nassert {name}()")
        words = ("--result", f"Added {name}(*args) to _all", "--decision", f"One file for {name}")
        repo.ok("done", step, *words, "--only", "--stage", path)
        if step == "1.3":
            repo.ok("close", "1", "--only")
    repo.approve("2")
    repo.ok("close", "2", "--only")
    text = repo.ok("export", "--pr")
    repo.ok("archive")
    assert status(repo) == "AM mine.py" and repo.git("show", ":mine.py") == "x=1"
    assert repo.git("rev-list", "--count", "main..units") == "9" and text.count("**verified**") == 2

    upstream = clone(repo, "--branch=main", name="upstream")
    upstream.git("merge", "-q", "--squash", "origin/units")
    upstream.git("commit", "-q", "-m", "feat: count in old units (#1)", "-m", text)
    upstream.commit("docs: a colleague's change")
    fresh = clone(upstream, name="fresh")
    assert fresh.ok("audit", "--commits", "task") == fresh.ok("audit") == "Audit passed.\n"
    (task,) = fresh.json("status", "--all")["tasks"]
    assert (task["state"], task["problems"]) == ("completed", [])
    assert fresh.read("provenance", "units").count("STEP COMPLETE") == 5


@pytest.mark.slow
@pytest.mark.parametrize("formatter", ["mdformat --wrap 80", "prettier --write"])
def test_a_task_in_humanize(tmp_path, formatter):
    if not SOURCE.exists():
        pytest.skip("the source of humanize is absent; .ci/run fetches it")
    shutil.unpack_archive(SOURCE, tmp_path)
    repo = Repo(tmp_path / SOURCE.name.removesuffix(".tar.gz"))
    repo.git("init", "-q")
    run_task(repo, formatter)
