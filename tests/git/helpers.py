from tests.repo import Repo

TASK = ".claude/dev/active/demo"
OWN = [
    ".gitattributes",
    *(f"demo-{kind}" for kind in ("context-log.md", "plan.md", "provenance.log")),
    *(f"demo-{kind}" for kind in ("reference.md", "tasks.md", "tests.yaml")),
]
DONE = ("done", "1.1", "--result", "r")


def said(repo, *args, **options):
    """All that a call which succeeds prints."""
    done = repo.run(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def names(repo, *args):
    return sorted(filter(None, repo.git(args[0], "-z", *args[1:]).split("\0")))


def code_in(repo, commit="HEAD"):
    """What the commit changes, task files aside."""
    changed = names(repo, "diff-tree", "-r", "--name-only", "--no-commit-id", commit)
    return [name for name in changed if ".claude/dev/" not in name]


def status(repo):
    return repo.git("status", "--short")


def hook(repo, script, name="pre-commit", folder=".git/hooks"):
    repo.write(f"{folder}/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def with_check(repo, command):
    repo.write(repo.path("tests"), f"step_1.1:\n- command: {command}\n")
    repo.commit("Add a check\n\n[ad-hoc]")


def clone(repo, *flags, name="clone"):
    repo.git("clone", "-q", *flags, repo.root.as_uri(), f"../{name}")
    return Repo(repo.root.parent / name)


def work_tree(repo, name="other"):
    repo.git("worktree", "add", "-q", f"../{name}")
    return Repo(repo.root.parent / name)


def add_submodule(repo):
    library = Repo.create(repo.root.parent / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    repo.commit("Add a library\n\n[ad-hoc]")
    return Repo(repo.root / "lib")


def formatter(ending, pattern="[.]py$"):
    """Turns `ugly` into `tidy` in the staged files, and runs `ending` if it changed one."""
    return f"""
        staged=$(git diff --cached --name-only --diff-filter=d)
        files=$(echo "$staged" | grep '{pattern}' | xargs -r grep -l ugly) || exit 0
        [ -n "$files" ] || exit 0
        perl -pi -e s/ugly/tidy/ $files
        {ending}"""
