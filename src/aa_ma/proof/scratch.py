"""A scratch copy of the repository, for running checks on other code than the work tree's.

It borrows the repository's objects and installed dependencies. Nothing else that git ignores is in
it but files that were there before the task: build output would be of the wrong code.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from aa_ma.proof import redirects
from aa_ma.proof.checks import CheckRunner
from aa_ma.system import git, tree
from aa_ma.system.project import DEV
from aa_ma.tasks.model import Check
from aa_ma.tasks.task import Task

_DEPENDENCIES = ("node_modules", "vendor", "third_party", "bower_components", "Pods", "deps")
_SOURCE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|go|rs|rb|sh|php|java|kt|c|h|cpp|cs|sql)")
_MACHINE_SETTINGS = re.compile(r"(?i)^\.env|local|settings|config|secret|version")
_INSTALLS = re.compile(r"\b(?:pip3?|npm|pnpm|yarn|poetry|uv|bundle) (?:pip )?(?:install|ci|sync)\b")
_SUBMODULE = "160000"
_BY_PRODUCT = re.compile(r"\.(?!venv).*|__pycache__|coverage|.*\.(?:pyc|log|egg-info)")
_OUTPUT = re.compile(r"(?i)_?(?:build|dist|target|out|gen|site|te?mp|cmake).*|.*cache.*")
_NEVER_COMPILED = (".py", ".rb", ".sh", ".go", ".rs", ".php")
_FEW = 200  # entries of a folder
_SMALL = 1024 * 1024  # bytes
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_ENV = {"GIT_LFS_SKIP_SMUDGE": "1"}
_ENV |= {
    f"GIT_{who}_{what}": "aa-ma" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


def can_run(check: Check) -> bool:
    """Not one that is costly or not repeatable, or would install into the real dependencies."""
    return not check.once and not _INSTALLS.search(check.command)


@contextmanager
def copy_of(task: Task) -> Iterator["Copy"]:
    with tempfile.TemporaryDirectory(prefix="aa-ma-", ignore_cleanup_errors=True) as folder:
        yield Copy(task, Path(folder).resolve())


class Copy:
    """Nothing is made until `at` is called."""

    def __init__(self, task: Task, folder: Path) -> None:
        self._task, self._project, self._folder = task, task.project, folder

    @cached_property
    def _real_top(self) -> Path:
        return Path(git.output(self._project.root, "rev-parse", "--show-toplevel")).resolve()

    @cached_property
    def _top(self) -> Path:
        top = self._folder / self._real_top.name
        _make_repository(self._real_top, top)
        return top

    @cached_property
    def _root(self) -> Path:
        return self._top / self._project.root.relative_to(self._real_top)

    def _git(self, *args: str, stdin: bytes = b"") -> str:
        return _git(self._top, *args, stdin=stdin)

    @cached_property
    def _ignored(self) -> list[Path]:
        return _ignored_in(self._real_top)

    def _is_new(self, path: Path) -> bool:
        plan = self._task.path("plan")
        is_newer = plan.exists() and path.stat().st_mtime > plan.stat().st_mtime
        if not is_newer or _MACHINE_SETTINGS.search(path.name):
            return False
        return b"generated" not in path.read_bytes()[:500].lower()

    @cached_property
    def _ignored_files(self) -> dict[Path, bool]:
        """The small ones, and whether each was written by hand during the task."""
        small = (path for path in self._ignored if path.is_file() and path.stat().st_size < _SMALL)
        found = {path: self._is_new(path) for path in small}
        return {path: new for path, new in found.items() if not (new and _is_compiled(path))}

    def _new_ignored(self) -> list[Path]:
        """Also from a folder that a broad rule such as `lib/` hides."""
        found = [path for path, is_new in self._ignored_files.items() if is_new]
        for folder in filter(_may_hold_source, self._ignored):
            inside = list(islice(folder.rglob("*"), _FEW))
            scripts = (p for p in inside if p.suffix in _NEVER_COMPILED and p.is_file())
            found += filter(self._is_new, scripts) if len(inside) < _FEW else ()
        return found

    def leftovers(self, target: str) -> list[str]:
        """The files that differ between the work tree and `target`, and new ignored source."""
        root = self._project.root
        new = self._new_ignored()
        ignored = (p for p in new if _SOURCE.fullmatch(p.name) and p.is_relative_to(root))
        here = tree.entries(self._project, untracked=True)
        changed = tree.differences(here, tree.commit_entries(self._project, target))
        submodules = (name for name, (mode, _) in here.items() if mode == _SUBMODULE)
        changed += [n for n in submodules if n not in changed and _has_new_files(root / n)]
        return changed + [self._project.relative(path) for path in ignored]

    def leftovers_outside(self, target: str) -> list[str]:
        """Likewise in the rest of the repository, where the project is a folder of it."""
        root, top = self._project.root, self._real_top
        if root == top:
            return []
        own = root.relative_to(top).as_posix()
        others = ("--", ".", f":(exclude,literal){own}", f":(exclude,glob)**/{DEV}/**")
        names = git.records(top, "diff", "--name-only", "--no-renames", "-z", target, *others)
        names += git.records(top, "ls-files", "-z", "--others", "--exclude-standard", *others)
        return [Path(os.path.relpath(top / name, root)).as_posix() for name in names]

    def at(self, target: str, *, tests: Iterable[str] = (), tests_from: str = "") -> CheckRunner:
        """Check out a tree or commit, with the files `tests` as they are in `tests_from`."""
        head = git.head(self._project.root)
        parents = ("-p", head) if head else ()
        made = self._git(
            "commit-tree", "--no-gpg-sign", "-m", "copy", *parents, f"{target}^{{tree}}"
        )
        _check_out(self._top, made)
        prefix = self._root.relative_to(self._top)
        if specs := [os.fsencode(git.literal((prefix / name).as_posix())) for name in tests]:
            from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._git("checkout", "--quiet", tests_from, *from_input, stdin=b"\0".join(specs))
        self._add_submodules(self._real_top, self._top)
        self._add_dependencies()
        spare = self._top.with_name(f"{self._top.name}-python")
        env = redirects.environment(self._real_top, self._top, self._root, spare)
        return CheckRunner(self._project, is_strict=True, folder=self._root, env=env)

    def with_leftovers(self, target: str, leftovers: list[str]) -> CheckRunner:
        """As near to the work tree as a copy gets."""
        runner = self.at(target)
        for name in leftovers:
            real, copy = (
                Path(os.path.normpath(r / name)) for r in (self._project.root, self._root)
            )
            if not self._holds(copy):
                continue
            if copy.is_symlink() or copy.is_file():
                copy.unlink()
            elif (copy / ".git").exists():  # a submodule
                shutil.rmtree(copy)
            if (real.is_file() or (real / ".git").exists()) and not copy.exists():
                self._place(real, copy)
        return runner

    def _holds(self, path: Path) -> bool:
        """Nothing is written through a link."""
        return path.parent.resolve().is_relative_to(self._top)

    def _place(self, real: Path, copy: Path) -> None:
        if not self._holds(copy):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not real.is_dir():
            shutil.copy2(real, copy, follow_symlinks=False)
        elif real.name != "node_modules" or not redirects.link_modules(real, copy, self._own):
            copy.symlink_to(real, target_is_directory=True)

    def _own(self, real: Path) -> Path | None:
        """The copy's version of a workspace package, unless it works only once it is built."""
        if not real.is_relative_to(self._real_top) or "node_modules" in real.parts:
            return None
        package = next((p for p in (real, *real.parents) if (p / "package.json").exists()), real)
        related = (p for p in self._ignored if p.is_relative_to(package) or real.is_relative_to(p))
        is_built = any(map(_is_build_output, related))
        return None if is_built else self._top / real.relative_to(self._real_top)

    def _add_submodules(self, real_top: Path, top: Path) -> None:
        """Each at its committed pointer. One that has been built is borrowed as it is."""
        for record in git.records(top, "ls-files", "--stage", "-z"):
            if not record.startswith(_SUBMODULE):
                continue
            commit, name = record.split()[1], record.partition("\t")[2]
            real, copy = real_top / name, top / name
            if copy.is_symlink():
                copy.unlink()
            if not (real / ".git").exists():
                continue
            is_built = any(map(_is_needed_to_run, _ignored_in(real)))
            if is_built or not git.resolve(real, f"{commit}^{{commit}}"):
                shutil.rmtree(copy, ignore_errors=True)
                self._place(real, copy)
                continue
            if not (copy / ".git").exists():
                _make_repository(real, copy)
            _check_out(copy, commit)
            self._add_submodules(real, copy)

    def _add_dependencies(self) -> None:
        wanted = [path for path, is_new in self._ignored_files.items() if not is_new]
        wanted += [p for p in self._ignored if p.name in _DEPENDENCIES or _is_environment(p)]
        names = [path.relative_to(self._real_top) for path in wanted if path.exists()]
        for name in names:
            if not os.path.lexists(self._top / name):
                self._place(self._real_top / name, self._top / name)
        # A rule such as `node_modules/` does not match a link.
        (self._top / ".git/info").mkdir(exist_ok=True)
        rules = "".join(f"/{name.as_posix()}\n" for name in names)
        (self._top / ".git/info/exclude").write_bytes(os.fsencode(rules))


def _is_environment(path: Path) -> bool:
    return path.name in (".venv", "venv") or (path / "pyvenv.cfg").exists()


def _is_compiled(path: Path) -> bool:
    sources = {".js": (".ts", ".tsx", ".coffee"), ".mjs": (".mts",), ".c": (".pyx", ".y", ".l")}
    if path.name.endswith(".d.ts"):
        return True
    return any(path.with_suffix(suffix).exists() for suffix in sources.get(path.suffix, ()))


def _may_hold_source(ignored: Path) -> bool:
    if not ignored.is_dir() or ignored.is_symlink() or _OUTPUT.fullmatch(ignored.name):
        return False
    is_installed = _is_environment(ignored) or any(ignored.glob("*.dist-info"))
    return _is_build_output(ignored) and not is_installed


def _is_needed_to_run(ignored: Path) -> bool:
    return not _BY_PRODUCT.fullmatch(ignored.name)


def _is_build_output(ignored: Path) -> bool:
    return _is_needed_to_run(ignored) and ignored.name not in _DEPENDENCIES


def _ignored_in(top: Path) -> list[Path]:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [top / name for name in git.records(top, *listing)]


def _has_new_files(submodule: Path) -> bool:
    listing = ("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    return (submodule / ".git").exists() and bool(git.output(submodule, *listing))


def _git(top: Path, *args: str, stdin: bytes = b"") -> str:
    return git.run(top, *_NO_HOOKS, *args, stdin=stdin, env=_ENV).decode().strip()


def _make_repository(real: Path, top: Path) -> None:
    """An empty one that reads the objects of `real`."""
    asked = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
    hashes, common = git.output(real, "rev-parse", *asked).splitlines()
    git.run(top.parent, "init", "--quiet", "--template=", f"--object-format={hashes}", str(top))
    (top / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{common}/objects\n"))
    if Path(common, "shallow").exists():
        shutil.copy(Path(common, "shallow"), top / ".git")


def _check_out(top: Path, commit: str) -> None:
    _git(top, "update-ref", "--no-deref", "HEAD", commit)
    _git(top, "clean", "-ffdxq")
    _git(top, "reset", "--hard", "--quiet", "--no-recurse-submodules")
    _git(top, "clean", "-ffdxq")  # a submodule that this commit does not have
