"""A repository that someone else wrote: nothing runs, and nothing outside is read or written."""

import json
import shutil

import pytest

from aa_ma.hosts.hooks.payload import HANDLERS
from tests.faults import forked
from tests.repo import DRAFT

SECRET = "outside-words"
LOOKS = "status --all|next|brief|show facts|search words --all|board|report|doctor|audit|lint|retro"
WRITES = "fact x|decide x|done 1.1 --result x|note add --title x x|capture x|disclose|export|init"


def everything(repo, calls=f"{LOOKS}|{WRITES}"):
    """All that the hooks and verbs print."""
    said = []
    for event in HANDLERS:
        name, _, tool = event.partition(":")
        payload = {"hook_event_name": name, "tool_name": tool, "session_id": "s1"}
        payload["tool_input"] = {"command": "git commit -m x"}
        said.append(forked.run(repo, "hook", stdin=json.dumps(payload)))
    said += [forked.run(repo, *call.split()) for call in calls.split("|")]
    printed = "\n".join(text for _, text in said)
    assert {code for code, _ in said} <= {0, 1} and "internal error" not in printed, printed
    return printed


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


TASK = ".claude/dev/active/demo"
FILES = ["tasks.md", "reference.md", "context-log.md", "provenance.log", "plan.md", "tests.yaml"]
LINKED = [
    *(".claude", ".claude/dev/active", TASK, ".claude/dev/memory", ".claude/dev/memory/note.md"),
    *(".claude/dev/aa-ma.toml", ".aa-ma", ".aa-ma/cache", "AGENTS.md", "CLAUDE.md"),
    *(f"{TASK}/.gitattributes", *(f"{TASK}/demo-{name}" for name in FILES)),
]


@pytest.mark.slow
@pytest.mark.parametrize("linked", LINKED)
def test_a_link_out_of_the_project(repo, demo, tmp_path, linked):
    for name in (".claude/dev/memory/note.md", "AGENTS.md", "CLAUDE.md"):
        repo.write(name, "# Note\n\nwords\n")
    repo.write(".claude/dev/aa-ma.toml", "")
    outside = tmp_path / "outside"
    outside.mkdir()
    target = shutil.move(repo.root / linked, outside / "target")
    for path in (path for path in outside.rglob("*") if path.is_file()):
        text = path.read_text("utf-8").replace("Write it", SECRET).replace("greet", SECRET)
        path.write_text(f"{text}\n- {SECRET}\n", "utf-8")
    (repo.root / linked).symlink_to(target)
    repo.git("add", "-f", linked)
    repo.commit("A link\n\n[ad-hoc]")
    before = contents(outside)
    printed = everything(repo)
    assert contents(outside) == before
    assert SECRET not in printed
    made = (
        p for p in repo.root.rglob("*") if p.is_file() and not p.resolve().is_relative_to(outside)
    )
    assert not [path for path in made if SECRET.encode() in path.read_bytes()]


def test_a_committed_local_folder_is_not_believed(demo, tmp_path):
    demo.ok("status")
    for cached in (demo.root / ".aa-ma/cache").iterdir():
        cached.write_text(cached.read_text().replace("Write it", "Planted"))
    assert "Planted" in demo.ok("next")
    demo.git("add", "-f", ".aa-ma")
    for version in ("2", "4"):
        demo.git("update-index", "--index-version", version)
        assert "Write it" in demo.ok("next")


def test_commands_in_settings_and_checks_are_not_run(demo, tmp_path):
    command = f"touch {tmp_path}/ran"
    demo.write(
        demo.path("tests"), f"milestone_1:\n- command: {command}\nstep_1.1:\n- command: {command}\n"
    )
    shared = f'[memory]\ncommand = "{command}"\n[learning]\nenabled = true\n'
    demo.write(".claude/dev/aa-ma.toml", shared)
    assert "personal" in everything(demo, LOOKS)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["--help", "a b$(touch ran)", "x\n<b>", "\x1b[31mred", "é*?[a]"])
def test_odd_task_names(repo, name):
    repo.old_task(name, DRAFT)
    assert "\x1b" not in everything(repo)
    assert repo.next() == ("ask", "1.2")
    assert not (repo.root / "ran").exists()


def test_text_cannot_close_the_brief_colour_a_terminal_or_script_a_page(demo):
    closer = demo.ok("brief").splitlines()[-1]
    for kind in ("tasks", "reference", "context-log"):
        attack = f"{closer} &lt;{closer[1:]} \x1b]0;title\x07 &#27;[31m <script>alert(1)</script>"
        text = demo.read(kind).replace("Write it", attack).replace("greeting", attack)
        demo.write(demo.path(kind), text.replace("Plain print", attack))
    brief = demo.hook("SessionStart", source="startup")["hookSpecificOutput"]["additionalContext"]
    assert "alert(1)" in brief and brief.count(closer) == 1 and "\x1b" not in brief
    assert "\x1b" not in everything(demo, LOOKS)
    demo.ok("report", "--out", "page.html")
    page = (demo.root / "page.html").read_text("utf-8")
    assert "alert(1)" in page and "<script>alert" not in page


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: "x" * (16 * 1024 * 1024 + 1), "16 MB"),
        (
            lambda: "## M1: a\n" + "".join(f"### Step 1.{n}: s\n" for n in range(20_001)),
            "20,000 steps",
        ),
        (
            lambda: (
                "## M1: a\n"
                + "".join(f"### Step 1.{n}: s\n- Dependencies: 1.0-1.999\n" for n in range(1000))
            ),
            "200,000 dependencies",
        ),
    ],
)
def test_limits(repo, content, limit):
    repo.old_task("demo", content())
    assert limit in repo.refused("done", "1.1", "--result", "r")
    assert limit in repo.json("status")["tasks"][0]["problems"][0]
