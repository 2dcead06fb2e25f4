"""The files that 0.1.1 wrote, and how they are put back on disk in another place."""

import hashlib
import json
import os
import platform
import re
import subprocess
import time
from functools import cache
from pathlib import Path

from tests.providers.service import Item
from tests.providers.vendors import ClickUp, Notion

DATA = Path(__file__).parent / "data"
SERVICES = {"clickup": ClickUp, "notion": Notion}
CLAIMS_REF = "refs/aa-ma/claims"
PERSONAL = ".config/aa-ma/aa-ma.toml"


@cache
def load(name):
    return json.loads((DATA / f"{name}.json").read_text("utf-8"))


def placeholders(top):
    """What depends on the machine and folder. The recorder checks that 0.1.1 agrees."""

    def digest(*values):
        return hashlib.sha256(json.dumps(values).encode()).hexdigest()

    return {
        "@HANDOFF_KEY@": hashlib.sha256(os.fsencode(top / "project")).hexdigest()[:16],
        "@JOURNAL_KEY@": digest(str(top / "no-tasks"))[:10],
        "@WORK_TREE_KEY@": digest(platform.node(), str(top / "project"))[:10],
        "@TOP@": top.as_posix(),
    }


def localized(value, top):
    text = json.dumps(value)
    for placeholder, local in placeholders(top).items():
        text = text.replace(placeholder, json.dumps(local)[1:-1])
    return json.loads(text)


def redated(text):
    """Claims and handoffs are meant to expire, so they are moved to the present."""
    text = re.sub(r'"expires": [\d.]+', f'"expires": {time.time() + 3600}', text)
    return re.sub(r'"updated": [\d.]+', f'"updated": {time.time() - 60}', text)


def git(folder, *args, stdin=b""):
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def import_history(folder):
    """The project as it was committed, with its original commit hashes."""
    folder.mkdir()
    git(folder, "init", "-q", "--initial-branch=main")
    git(folder, "fast-import", "--quiet", stdin=(DATA / "history.fast-export").read_bytes())
    git(folder, "reset", "-q", "--hard")


def write_files(top):
    """All that git does not hold: uncommitted work, local state and the user's folders."""
    for name, lines in localized(load("files"), top).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(redated("\n".join(lines)).encode())


def make_remote(folder):
    """A bare repository that holds the claims that 0.1.1 pushed."""
    folder.mkdir()
    git(folder, "init", "-q", "--bare")
    claims = redated(load("recorded")["remote claims"]).encode()
    blob = git(folder, "hash-object", "-w", "--stdin", stdin=claims).strip()
    tree = git(folder, "mktree", stdin=b"100644 blob %s\tclaims.json\n" % blob).strip()
    commit = git(folder, "commit-tree", "-m", "aa-ma claims", tree.decode()).strip()
    git(folder, "update-ref", CLAIMS_REF, commit.decode())


def start_service(name, repo, home, items=()):
    """A stand-in on loopback that holds `items`, with the personal settings pointing at it."""
    service = SERVICES[name]()
    service.spec_files = ()  # the providers' own tests check requests against the vendors' files
    for item in items:
        service.items[item["id"]] = Item(**item | {"text": "\n".join(item["text"])})
        next(service.ids)
    configure(home, f'[sync]\n{service.settings}api_url = "{service.url}"\n')
    repo.env[service.variable] = service.token
    return service


def configure(home, settings):
    (home / PERSONAL).parent.mkdir(parents=True, exist_ok=True)
    (home / PERSONAL).write_text(settings, "utf-8")


def enable_learning(home):
    """The model command only keeps its prompts, in the file that is returned."""
    calls = home / "model-calls"
    command = f"cat >> '{calls.as_posix()}'; echo '{{\"lessons\": []}}'"
    learning = "[learning]\nenabled = true\ninterval = 0\n"
    configure(home, f"{learning}[memory]\ncommand = {json.dumps(command)}\n")
    return calls


def differences(old, new, path="$"):
    """Where `new` does not hold what `old` did. Keys that were added are no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(value, new.get(key, "(absent)"), f"{path}.{key}") for key, value in old.items()]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = [(value, new[n], f"{path}[{n}]") for n, value in enumerate(old)]
    else:
        return [] if old == new else [f"{path}: {old!r} became {new!r}"]
    return [found for pair in pairs for found in differences(*pair)]
