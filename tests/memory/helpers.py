import json
import tomllib

from aa_ma.memory.api import Memory

NOTES = ".claude/dev/memory"
SECRET = "ghp_" + "a1B2" * 9
AGENT = b"---\r\nname: reviewer\r\ndescription: Reviews: code  # odd\r\n---\r\nBe brief."


def configure(home, section, **values):
    path = home / ".config/aa-ma/aa-ma.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    tables = tomllib.loads(path.read_text()) if path.exists() else {}
    tables.setdefault(section, {}).update(values)
    lines = []
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    path.write_text("\n".join(lines))


def add(repo, text, **options):
    return Memory(repo.root).add(text, **options).id


def notes(repo, everything=False):
    return {note.id: note for note in Memory(repo.root).notes(everything=everything)}


def waiting(repo):
    return Memory(repo.root).journal()


def jsonl(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


def transcript(path, *texts):
    """A Claude Code transcript in which the user and the agent take turns."""
    lines = []
    for number, text in enumerate(texts):
        role = ("user", "assistant")[number % 2]
        lines.append({"type": role, "uuid": f"u{number}", "message": {"content": text}})
    return jsonl(path, lines)


def add_agent(top):
    path = top / ".claude/agents/reviewer.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(AGENT)
    return path
