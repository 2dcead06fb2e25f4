"""Measure the detector of weakened tests on real commits. See docs/benchmarks.md.

    python benchmarks/weakening.py [--commits N] [--show] CLONE...

The clones are only read. Edits are made by `weakening_edits.py`, which shares no code with the
detector. An edit raises an alarm if the commit has a finding with it that it has not without it.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import weakening_edits as edits

from aa_ma.proof.weakening import changes

PLANTED, HARMLESS = 3, 3  # edits tried in each commit


def git(root, *args, stdin=None):
    done = subprocess.run(["git", *args], cwd=root, input=stdin, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def commits(root, tip, count):
    """The latest commits that modify a file with tests, each with those files."""
    options = ("--no-merges", "--min-parents=1", "-1500", "--diff-filter=M", "--name-only")
    for entry in git(root, "log", *options, "--format=%x00%H", tip).split("\0")[1:]:
        commit, *names = entry.strip().splitlines()
        if files := [name for name in names if re.search(edits.TEST_FILE, name)]:
            yield commit, files
            if not (count := count - 1):
                return


def tree_with(root, commit, files):
    git(root, "read-tree", commit)
    lines = []
    for path, source in files.items():
        if source is None:
            lines.append(f"0 {'0' * 40}\t{path}\n")
        else:
            blob = git(root, "hash-object", "-w", "--stdin", stdin=source.encode()).strip()
            lines.append(f"100644 {blob}\t{path}\n")
    git(root, "update-index", "--index-info", stdin="".join(lines).encode())
    return git(root, "write-tree").strip()


def measure(clone, root, options, tally):
    tip = git(clone, "rev-parse", "HEAD").strip()
    objects = Path(clone, git(clone, "rev-parse", "--git-path", "objects").strip()).resolve()
    git(root, "init", "-q")
    (root / ".git/objects/info/alternates").write_text(f"{objects}\n")
    (root / ".git/shallow").write_bytes(
        shallow.read_bytes() if (shallow := objects.parent / "shallow").exists() else b""
    )
    tried, counts, languages = Counter(), Counter(), Counter()
    for commit, files in commits(root, tip, options.commits):
        chance = random.Random(commit)
        known = changes.between(root, f"{commit}^", commit)
        counts["commits"] += 1
        counts["asked"] += bool(known)
        for finding in known[:3] if options.show else ():
            print("  real", commit[:8], *finding)
        path = chance.choice(files)
        old, new = (git(root, "show", f"{rev}:{path}") for rev in (f"{commit}^", commit))
        file = edits.File(path, old, new, chance, lambda p, c=commit: read(root, c, p))
        languages[file.language] += 1
        for group, wanted in (("planted", PLANTED), ("harmless", HARMLESS)):
            # The kinds that were tried least come first, so that all are tried about equally.
            for edit in sorted(edits.KINDS[group], key=lambda edit: tried[edit]):
                if not wanted or not (edited := edit(file)):
                    continue
                wanted -= 1
                tried[edit] += 1
                found = changes.between(root, f"{commit}^", tree_with(root, commit, edited))
                before, after = (Counter(f.kind for f in some) for some in (known, found))
                is_alarm = bool(after - before)
                for row in (counts, tally[file.language], tally[edit.__name__]):
                    row[group] += 1
                    row[f"{group} alarms"] += is_alarm
                if options.show and is_alarm != (group == "planted"):
                    extra = [finding for finding in found if finding not in known][:1]
                    print("  WRONG", edit.__name__, commit[:8], path, file.note, *extra)
    tally[languages.most_common(1)[0][0]].update({key: counts[key] for key in ("commits", "asked")})
    print(row_of(f"{clone} at {tip[:10]}", counts), flush=True)


def read(root, commit, path):
    try:
        return git(root, "show", f"{commit}:{path}")
    except subprocess.CalledProcessError:
        return None


def row_of(name, counts):
    pairs = (("planted alarms", "planted"), ("harmless alarms", "harmless"), ("asked", "commits"))
    return f"| {name} | " + " | ".join(f"{counts[a]} of {counts[b]}" for a, b in pairs) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--commits", type=int, default=30, help="per clone")
    parser.add_argument("--show", action="store_true", help="print misses and alarms")
    options = parser.parse_args()
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    tally = defaultdict(Counter)
    print("| | Planted, noticed | Harmless, alarms | Real commits asked |\n|---|---|---|---|")
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as folder:
            measure(clone, Path(folder), options, tally)
    languages = [name for name in tally if name in edits.LANGUAGES.values()]
    for name in languages + sorted(set(tally) - set(languages)):
        print(row_of(name, tally[name]))
    return any(
        row["planted alarms"] < 0.9 * row["planted"]
        or row["harmless alarms"] > 0.02 * row["harmless"]
        for row in map(tally.get, languages)
    )


if __name__ == "__main__":
    raise SystemExit(main())
