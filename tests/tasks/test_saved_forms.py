"""Drafts, checks and settings as people and Windows save them. Roadmaps are in test_spellings."""

import pytest

from tests.repo import DRAFT

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip().encode(),
    "non-breaking spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_result(repo, form):
    save = FORMS[form]
    repo.write(".claude/dev/aa-ma.toml", save("# Réglages\n[git]\ncommit = false\n"))
    repo.write(".claude/dev/memory/tea.md", save("---\ntags: [thé]\n---\n# Le thé\n\nInfusé.\n"))
    repo.new_task("demo", save(DRAFT.replace("Write it", "Écris ça")))
    assert repo.json("next")["title"] == "Écris ça"
    assert "test -f code.txt" in repo.read("tests") and "greeting lives" in repo.read("reference")
    checks = "step_1.1:\n  - name: café\n    command: echo 1.10\n    expected: 1.10\n"
    repo.write(repo.path("tests"), save(checks))
    repo.write("result.txt", save("Terminé\n"))
    assert "pass café" in repo.ok("done", "1.1", "--result-file", "result.txt")
    assert "Result Log: Terminé\n" in repo.read("tasks")
    assert repo.git("rev-list", "--count", "HEAD") == "1"
    assert "Le thé" in repo.ok("note", "list")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[git]\ncommit = “false”\n", "line 2"),
        ("[git]\ncomit = false\n", "comit"),
        ("[git]\ncommit = 7\n", "valid boolean"),
        ("git = false\n", "not a table"),
    ],
)
def test_settings_that_cannot_be_read_name_the_cause(demo, settings, cause):
    demo.write(".claude/dev/aa-ma.toml", settings)
    before = demo.snapshot()
    said = demo.refused("done", "1.1", "--result", "r")
    assert "aa-ma.toml" in said and cause in said and demo.snapshot() == before
