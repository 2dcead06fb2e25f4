"""Keeps a check that runs on a copy from reading the work tree's code, or writing over its builds.

Editable installs, workspace links and search paths all name the work tree.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB")
_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
# Any Python 3 runs this at its start, after the `.pth` files of editable installs.
_SITECUSTOMIZE = """
import os, sys

def moved(path, real={real!r}, copy={copy!r}):
    full = os.path.realpath(path) + os.sep
    own = [os.path.realpath(each) + os.sep for each in (sys.prefix, sys.base_prefix)]
    kept = tuple([copy] + [each for each in own if each.startswith(real)])
    is_code = full.startswith(real) and not full.startswith(kept) and "site-packages" not in full
    return copy + full[len(real):-1] if is_code else path

sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
for name, finder in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
        finder.MAPPING.update((key, moved(path)) for key, path in list(finder.MAPPING.items()))
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = ours
"""


def environment(real: Path, copy: Path, root: Path, spare: Path) -> dict[str, str]:
    """`real` and `copy` are the repositories' tops, `root` is the project in the copy."""
    env = {
        name: _moved(os.environ[name], real, copy) for name in _SEARCH_PATHS if name in os.environ
    }
    env["UV_NO_SYNC"] = "1"  # or `uv run` would point the real environment at the copy
    spare.mkdir(exist_ok=True)
    code = _SITECUSTOMIZE.format(real=f"{real}{os.sep}", copy=f"{copy}{os.sep}")
    (spare / "sitecustomize.py").write_text(code, encoding="utf-8")
    python = [str(spare), env.get("PYTHONPATH", "")]
    if any((root / name).exists() for name in _PACKAGING):  # for other kinds of editable install
        python.append(str(root / "src" if (root / "src").is_dir() else root))
    env["PYTHONPATH"] = os.pathsep.join(filter(None, python))
    if _shares_cargo_builds(real):  # cargo would take the copy's build for the work tree's
        env |= dict.fromkeys(_CARGO_FOLDERS, str(root / "target"))
    return env


def _moved(search_path: str, real: Path, copy: Path) -> str:
    def moved(entry: str) -> str:
        if not Path(entry).is_relative_to(real):
            return entry
        twin = copy / Path(entry).relative_to(real)
        return str(twin) if twin.exists() and twin.resolve().is_relative_to(copy) else entry

    return os.pathsep.join(map(moved, search_path.split(os.pathsep)))


def _shares_cargo_builds(real: Path) -> bool:
    home = Path(os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    for folder in (home, real / ".cargo"):
        for name in ("config.toml", "config"):
            with suppress(OSError):
                is_file = (folder / name).is_file()
                if is_file and re.search(rb"(?:target|build)-dir", (folder / name).read_bytes()):
                    return True
    return any(map(os.environ.get, _CARGO_FOLDERS))


def _packages(modules: Path) -> Iterator[Path]:
    for entry in modules.iterdir():
        is_group = (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir()
        yield from entry.iterdir() if is_group else [entry]


def link_modules(modules: Path, twin: Path, own: Callable[[Path], Path | None]) -> bool:
    """Make `twin` a node_modules whose workspace packages are the copy's. False if it has none.

    `own` gives the copy's path for one of the work tree, or None where the real one must do.
    """
    targets = {entry: entry.is_symlink() and own(entry.resolve()) for entry in _packages(modules)}
    if not any(targets.values()):
        return False
    for entry, target in targets.items():
        link = twin / entry.relative_to(modules)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target or entry, target_is_directory=entry.is_dir())
    return True
