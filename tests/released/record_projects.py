"""Has 0.1.1 write the projects in `data/`: `python -m tests.released.record_projects`.

Ids are random, so each run gives other bytes. The committed ones are the reference.
"""

import json
import re
import subprocess
import sys
from dataclasses import asdict

from tests.released import release, stored
from tests.released.release import Released

# Every field of a check, with text outside ASCII, and a check that has only defaults.
# Each one leaves a line in the ignored `ran.log`, which shows whether it was run or reused.
CHECKS = """\
```yaml checks
- name: prints “café”
  command: echo >> ran.log; echo café; exit 3
  expected: café
  expected_pattern: ^caf
  exit_code: 3
  timeout: 30
  covers: [1]
  description: uses every field
- command: echo >> ran.log && test -d lib
```
"""
# The verified plan has no lint findings, so its record does not depend on lint's wording.
FULL_STEP = "- Complexity: 85%\n- Effort: 1 hour\n- Action: Edit it.\n- Artefacts: `code.txt`\n"
FULL_MILESTONE = "- Complexity: 20%\n- Effort: 1 day\n- Rollback: Revert it.\n- Risks:\n"
FULL_MILESTONE += "".join(
    f"  - It is too {what}, so taste it.\n" for what in ("hot", "weak", "dear")
)
SECTIONS = ("Executive Summary", "Dependencies and Assumptions", "Next Action")
ADD = ["amend", "add", "2", "--title", "Résumé", "--mode", "AFK", "--after", "2.1"]
ADD += ["--criterion", "It is short", "--set", "Artefacts: None", "--depends", "2.1"]
ADD += ["--checks", ".aa-ma/checks.yaml", "--reason", "asked for", "--task", "planned"]
SOFTEN = ["amend", "change", "1", "--gate", "SOFT", "--reason", "low risk", "--task", "planned"]
RECHECK = ["amend", "change", "1", "--checks", ".aa-ma/checks.yaml", "--title", "Étape"]
RECHECK += ["--reason", "quicker", "--task", "planned"]
ANGLES = ["assumptions", "impact", "falsifiability", "fresh-agent", "specialist"]
FINDINGS = [
    {"severity": "CRITICAL", "problem": "The Café API is gone", "evidence": "code.txt:1"},
    {"severity": "WARNING", "where": "1.1", "problem": "No owner is named", "fix": "Name one"},
]
REPLIES = [{"angle": "ground-truth", "checked": "the files", "findings": FINDINGS}]
REPLIES += [{"angle": angle, "checked": "the plan", "findings": []} for angle in ANGLES]
CODEX = {"type": "agent-turn-complete", "thread-id": "t1", "input-messages": ["Où est le port?"]}
CODEX |= {"last-assistant-message": "Port 8080."}
TURNS = [("user", "Please rename the crème module."), ("assistant", "It is half renamed.")]
AGENT = "---\nname: reviewer\ndescription: Reviews code\n---\nBe brief."
LEFT_OUT = r"cache/|[./]lock$|^project/ran\.log|^home/\.(gitconfig|config/)|/projects/project-"


def milestone(number, gate, steps=1, checks="", fields=""):
    text = f"\n## Milestone {number}: Part {number}\n- Gate: {gate}\n- Acceptance Criteria:\n"
    text += f"  - It prints  “café”\n  - It reads well\n\n{checks}"
    for step in range(1, steps + 1):
        text += f"\n### Task {number}.{step}: Étape {step}\n- Mode: AFK\n{fields}"
        text += f"- Acceptance Criteria: It is there\n\n{checks}"
    return text


def new_task(repo, name, *milestones):
    facts = "## Facts\n- The port is 8080.\n\n## Decisions\n- Plain text, because it merges.\n"
    repo.new_task(name, f"# {name}\n\n**Objective:** Serve café.\n\n{facts}{''.join(milestones)}")
    return lambda *args: repo.ok(*args, "--task", name)


def append(repo, kind, task, text):
    repo.write(repo.path(kind, task), repo.read(kind, task) + text)


def write_notes(repo, home):
    repo.write(home / ".claude/agents/reviewer.md", AGENT)
    scopes = {
        "Releases go out on Fridays.": ["--title", "Release day", "--tag", "ops", "--pin"],
        "The library holds no state.": ["--module", "lib"],
        "Read the tests first.": ["--agent", "reviewer"],
        "I like short answers.": ["--personal"],
        "Acme deploys from main.": ["--org", "acme"],
        "Fax the logs.": [],
    }
    for text, flags in scopes.items():
        repo.ok("note", "add", text, *flags)
    repo.ok("note", "supersede", "Fax the logs.", "Mail the logs.")
    repo.write(".claude/dev/memory/by-hand.md", "# Le thé\n\nSteep it for three minutes.\n")
    repo.ok("note", "read", "Release day")
    repo.ok("disclose")
    repo.ok("learn")
    repo.commit("Add notes")


def write_archived(repo):
    call = new_task(repo, "archived", milestone(1, "HARD", checks=CHECKS))
    call("done", "1.1", "--result", "served")
    repo.refused("close", "1")
    repo.approve("1")
    call("close", "1")
    call("archive")


def write_mirrors(repo, home):
    repo.write(".claude/dev/memory/uncommitted.md", "# Draft\n\nNot committed yet.\n")
    mirrors = {}
    for name in stored.SERVICES:
        service = stored.start_service(name, repo, home)
        repo.ok("sync", *(["--task", "archived"] if name == "clickup" else []))
        service.stop()
        items = service.items.values()
        mirrors[name] = [asdict(item) | {"text": item.text.split("\n")} for item in items]
    return mirrors


def write_planned(repo):
    plan = milestone(1, "HARD", 3, CHECKS, FULL_STEP) + milestone(2, "SOFT", fields=FULL_STEP)
    plan = plan.replace("- Gate:", f"{FULL_MILESTONE}- Gate:")
    call = new_task(repo, "planned", plan, *(f"\n## {name}\nSee step 1.1.\n" for name in SECTIONS))
    repo.write(".aa-ma/checks.yaml", CHECKS.split("\n", 1)[1].replace("30", "2.5").strip("`\n"))
    repo.ok(*ADD)
    call("review", "1.1", "--file", repo.write(".aa-ma/pass.md", "Two designs were weighed. " * 20))
    repo.approve("review-1.2 --task planned")
    call("lint")
    call("verify", "start")
    repo.write(".aa-ma/replies.json", json.dumps(REPLIES))
    record = ["verify", "record", "--file", ".aa-ma/replies.json", "--task", "planned"]
    for finding in json.loads(repo.run(*record, "--json").stdout)["findings"]:
        if finding["severity"] == "CRITICAL":
            repo.approve(f"{finding['id']} --task planned")
    repo.ok(*record)
    pending, approved = (re.search(r"a-\w{6}", repo.refused(*a))[0] for a in (SOFTEN, RECHECK))
    repo.approve(f"{approved} --task planned")
    calls = {"applied": ADD, "pending": SOFTEN, "approved": RECHECK, "verify": record}
    return calls | {"pending id": pending}


def write_midway(repo):
    call = new_task(repo, "midway", milestone(1, "SOFT", steps=5))
    call("fact", "The port is 9090.", "--supersedes", "8080")
    append(repo, "reference", "midway", "- The  crème is typed by hand.\n")
    call("done", "1.1", "--result", "first line\nsecond line", "--decision", "Keep it small")
    call("block", "1.5", "--reason", "waits for a key")
    local = repo.json("claim", "1.3", "--task", "midway")
    remote = repo.json("claim", "1.4", "--remote", "--task", "midway")
    repo.ok("start", "1.2", "--task", "midway", env={"CLAUDE_CODE_SESSION_ID": "bound"})
    fact = re.search(r"h[0-9a-f]{7}(?=.*crème)", call("show", "facts"))[0]
    return {"local token": local["token"], "remote token": remote["token"], "fact id": fact}


def write_gates(repo):
    call = new_task(repo, "rejected", milestone(1, "HARD"))
    call("done", "1.1", "--result", "tried")
    repo.approve("1 --task rejected --reject too bitter")
    call = new_task(repo, "approved", milestone(1, "HARD"), milestone(2, "HARD", checks=CHECKS))
    call("done", "1.1", "--result", "brewed")
    repo.approve("1 --task approved")
    call("close", "1")
    call("done", "2.1", "--result", "poured")
    repo.approve("2 --task approved --reject too cold")
    by_hand = "\n## [2025-01-15] GATE APPROVAL: Milestone 2\n- Decision: REJECTED\n- Notes: tiède\n"
    append(repo, "context-log", "approved", by_hand)
    repo.write("code.txt", "changed, and not committed\n")
    repo.write("untracked é.txt", "new\n")
    call("check", "2.1")
    repo.refused("close", "2", "--task", "approved")
    repo.approve("2 --task approved")


def write_sessions(repo, home):
    lines = [{"type": role, "uuid": role, "message": {"content": text}} for role, text in TURNS]
    transcript = repo.write(home / "session.jsonl", "".join(json.dumps(x) + "\n" for x in lines))
    payload = {"session_id": "ended", "transcript_path": str(transcript)}
    used = re.search(r"h[0-9a-f]{12}", repo.ok("capture", "Déjà consolidated."))[0]
    proposal = json.dumps({"notes": [], "entries": [used]})
    repo.ok("consolidate", "--file", repo.write(".aa-ma/proposal.json", proposal))
    repo.ok("capture", "The café opens at nine.")
    repo.ok("capture", "--from", "codex", json.dumps(CODEX))
    calls = stored.enable_learning(home)
    repo.hook("SessionStart", source="startup", **payload)
    repo.hook("Stop", last_assistant_message="The imports are next.", **payload)
    calls.unlink()
    stored.configure(home, "")
    repo.hook("SessionEnd", reason="other", **payload)
    repo.type_command("execute-aa-ma-full", "midway", session_id="running", prompt_id="p1")


def write_without_git(top):
    plain, killed, no_tasks = (Released(top / name) for name in ("no-git", "killed", "no-tasks"))
    plain.write("lib/café.txt", "one\n")
    call = new_task(plain, "demo", milestone(1, "HARD", checks=CHECKS))
    call("done", "1.1", "--result", "served")
    plain.refused("close", "1")
    plain.approve("1")
    new_task(killed, "demo", milestone(1, "SOFT"))
    died = killed.run("done", "1.1", "--result", "never whole", env={"KILL_AFTER_WRITES": "1"})
    assert died.returncode == 9
    no_tasks.write("code.txt", "one\n")
    no_tasks.ok("capture", "Kept outside the project.")


def answers(repo):
    """What 0.1.1 itself reads back."""
    status = repo.json("status", "--all")["tasks"]
    active = [task["name"] for task in status if task["state"] == "active"]
    journal = "from aa_ma.memory.api import Memory as M; import json\n"
    journal += "print(json.dumps([entry._asdict() for entry in M().journal()]))"
    entries = subprocess.check_output([sys.executable, "-c", journal], cwd=repo.root)
    keys = ("action", "milestone", "step")
    upcoming = {name: repo.json("next", "--task", name) for name in active}
    return {
        "head": repo.git("rev-parse", "HEAD"),
        "status": status,
        "next": {name: {key: found[key] for key in keys} for name, found in upcoming.items()},
        "verification": repo.json("verify", "status", "--task", "planned"),
        "notes": repo.json("note", "list", "--all")["notes"],
        "journal": json.loads(entries),
    }


def loose_files(top, repo):
    """Those that the history does not give back, less caches and locks."""
    committed = set(repo.git("ls-files", "-z").split("\0"))
    committed -= set(repo.git("diff", "--name-only", "-z").split("\0"))
    found = {}
    for path in sorted(path for path in top.rglob("*") if path.is_file()):
        name = path.relative_to(top).as_posix()
        is_git = ".git/" in name and "aa-ma" not in path.name
        if not (is_git or re.search(LEFT_OUT, name) or name.removeprefix("project/") in committed):
            found[name] = path.read_bytes().decode().split("\n")
    return found


def record(top):
    repo, home, key = Released(top / "project"), top / "home", top.parent / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
    repo.write(".claude/dev/allowed_signers", f"tester {key.with_suffix('.pub').read_text()}")
    repo.write(".gitignore", "ran.log\n")
    repo.write("lib/café.txt", "one\n")
    Released.create(repo.root)
    repo.git("init", "-q", "--bare", top / "origin.git")
    repo.git("remote", "add", "origin", top / "origin.git")
    write_notes(repo, home)
    write_archived(repo)
    mirrors = write_mirrors(repo, home)
    new_task(repo, "paused", milestone(1, "SOFT"))("pause", "--reason", "next quarter")
    recorded = {"calls": write_planned(repo), "codex": CODEX, **write_midway(repo)}
    stored.configure(home, f'[gates]\nsigning_key = "{key}"\n')
    write_gates(repo)
    write_sessions(repo, home)
    write_without_git(top)
    claims = stored.git(top / "origin.git", "show", f"{stored.CLAIMS_REF}:claims.json").decode()
    recorded |= answers(repo) | {"remote claims": claims}
    (stored.DATA / "history.fast-export").write_bytes(stored.git(repo.root, "fast-export", "main"))
    text = json.dumps({"files": loose_files(top, repo), "mirrors": mirrors, "recorded": recorded})
    for placeholder, local in stored.placeholders(top).items():
        assert local in text, f"0.1.1 does not compute {placeholder} as the tests do"
        text = text.replace(local, placeholder)
    assert str(top.parent) not in text
    for name, value in json.loads(text).items():
        release.save(name, value)


if __name__ == "__main__":
    with release.workspace() as (top, _):
        record(top)
