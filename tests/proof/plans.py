"""Small tasks with the checks that a test gives them."""

import json

import yaml

STEPS = {"1": ("1.1", "1.2"), "2": ("2.1", "2.2")}


def _checks(given, **defaults):
    entries = [given] if isinstance(given, str | dict) else given
    entries = [{"command": entry} if isinstance(entry, str) else entry for entry in entries]
    return yaml.safe_dump([defaults | entry for entry in entries]) if entries else "[]\n"


def plan(repo, checks, *, strict=True, hard=(), artefacts=None):
    """Two milestones of two steps. `checks` is by id: `M1`, `1.1`."""
    lines = ["# Demo", "**Proof:** strict" * strict, "", "**Objective:** Show it.", ""]
    for milestone, steps in STEPS.items():
        lines += [f"## Milestone {milestone}: Part {milestone}", "- Mode: AFK"]
        lines += [f"- Gate: {'HARD' if milestone in hard else 'SOFT'}"]
        lines += ["- Acceptance Criteria:", "  - It works", "  - It reads well", ""]
        lines += [f"```yaml checks\n{_checks(checks.get(f'M{milestone}', []), covers=[1])}```", ""]
        for step in steps:
            lines += [f"### Task {step}: Do {step}", "- Acceptance Criteria: It is done"]
            lines += [f"- Artefacts: {artefacts[step]}"] if step in (artefacts or {}) else []
            lines += ["", f"```yaml checks\n{_checks(checks.get(step, []))}```", ""]
    repo.new_task("demo", "\n".join(lines).replace("```yaml checks\n[]\n```", ""))
    return repo


def done(repo, step, files=None, *more):
    for name, content in (files or {}).items():
        repo.write(name, content)
    stage = ["--stage", *files] if files else []
    return repo.json("done", step, "--result", "done", *more, *stage)


def work(repo, milestone, files=None):
    """Finish both steps of a milestone; the first commits the files."""
    first, second = STEPS[milestone]
    done(repo, first, files)
    done(repo, second)


def refusal(repo, *args, code):
    ran = repo.run(*args, "--json")
    assert ran.returncode == 1, ran.stdout
    found = json.loads(ran.stdout)
    assert found["code"] == code, found
    return f"{found['error']}\n{found['fix']}"


def levels(closed):
    return [criterion["level"] for criterion in closed["criteria"]]


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def set_checks(repo, item, given, **defaults):
    path = repo.write(".aa-ma/checks.yaml", _checks(given, **defaults))
    return ("amend", "change", item, "--checks", path, "--reason", "it was wrong")
