"""How the program's surface is observed, in the same way for 0.1.1 and for today's code."""

import inspect
import json
import pkgutil
from datetime import UTC, datetime, timedelta

from tests.released import stored

WORDS = "words.txt"  # an argument that will do as text, as a name and as a file
FACTORS = "--scope 90 --architecture 90 --risk 90 --dependencies 90 --uncertainty 90"
JSON_CALLS = [
    "status --all",
    "next --task midway",
    "next",  # a refusal
    "ready --task midway",
    "claim 1.2 --task midway",
    "lint midway",
    f"complexity {FACTORS} --trigger auth",
    "verify status --task midway",
    "verify status --task planned",
    "verify record --file .aa-ma/replies.json --task planned",
    "verify resolve WARNING_ID --reason named --task planned",
    "search port",
    "impact lib/port.py .claude/dev/allowed_signers",
    "retro 2w",
    "note add Linked. --tag ops",
    "note list --all",
    "note read NOTE_ID",
    "note backlinks NOTE_ID",
    "sync --task archived",
    "audit",
    "doctor",
]
# The keys of these objects are data, such as file names.
MAPS = {"changes_with", "hotspots", "most_failed", "types"}
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean"}


def json_keys(project, home):
    """For each call, the path and type of every value. It works on the stored project."""
    recorded = stored.load("recorded")
    ids = {
        "NOTE_ID": recorded["notes"][0]["id"],
        "WARNING_ID": recorded["verification"]["findings"][-1]["id"],
    }
    _give_every_list_a_row(project, ids["NOTE_ID"])
    service = stored.start_service("notion", project, home, stored.load("mirrors")["notion"])
    service.edit("archived/plan.md", "Serve", "Pour")
    found = {}
    try:
        for call in JSON_CALLS:
            done = project.run(*(ids.get(word, word) for word in call.split()), "--json")
            found[call] = sorted(set(_paths(json.loads(done.stdout))))
    finally:
        service.stop()
    return found


def _give_every_list_a_row(project, note_id):
    project.ok("fact", "The port is set in lib/port.py.", "--task", "midway")
    for version in (1, 2, 3):
        project.write("lib/port.py", f"PORT = {version}\n")
        for user in ("main.py", "tests/test_port.py"):
            project.write(user, f"import lib.port  # {version}\n")
        project.write("README.md", "See lib/port.py.\n")
        project.commit("fix: the port")  # unsigned, which audit reports
    project.write(".claude/dev/memory/link.md", f"# Link\n\nSee [[{note_id}]], [[id__gone00]].\n")
    project.old_task("broken", "## Milestone 1: One\n- Status: PERHAPS\n")
    roadmap = "## Milestone 1: One\n- Status: ACTIVE\n### Task 1.1: It\n- Status: COMPLETE\n"
    project.old_task("waiting", roadmap)
    hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat(timespec="seconds")
    events = ("CHECK FAILED — For: step 1.1", "STEP COMPLETE — Step: 1.1")
    log = "".join(f"[{hour_ago}] {event}\n" for event in events)
    project.write(project.path("provenance", "waiting"), log)


def _paths(value, path="$"):
    if value is not None:
        yield f"{path}: {TYPES.get(type(value), 'number')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, f"{path}.{'*' if path.split('.')[-1] in MAPS else key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, f"{path}[]")


def plugin_parts(root):
    return {
        "commands": sorted(path.stem for path in root.glob("commands/*.md")),
        "skills": sorted(path.parent.name for path in root.glob("skills/*/SKILL.md")),
        "agents": sorted(path.stem for path in root.glob("agents/*.md")),
        "hook events": sorted(json.loads((root / "hooks/hooks.json").read_bytes())["hooks"]),
    }


def parameters(name):
    """Of `module:Class.method`: each one's name, kind, and default if it has one."""
    found = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
    return [
        {"name": p.name, "kind": p.kind.name}
        | ({} if p.default is p.empty else {"default": repr(p.default)})
        for p in found
    ]
