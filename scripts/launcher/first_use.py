"""What the launcher does once: after an install, an update or a change of Python."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import NoReturn

HOOK_WAIT_SECONDS = 50  # from the start of the build, so a slow one does not hold up every hook
HOOK_GRACE_SECONDS = 3
RETRY_AFTER_SECONDS = 600


def prepare(
    requirements: str, environment: str, source: str, bytecode: str, loader: type[SourceFileLoader]
) -> None:
    """Return once the dependencies are there, or exit with one line that names the fix."""
    if not os.path.isdir(os.path.join(environment, "lib")):
        install(requirements, Path(environment))
    # The rest only saves time, and in Claude Code's sandbox the cache is read-only.
    with contextlib.suppress(OSError):
        remember_python(Path(environment).with_name("python"))
        os.makedirs(bytecode)
        compile_sources(Path(source), loader)


def in_hook() -> bool:
    return sys.argv[1:2] == ["hook"]


def give_up(message: str) -> NoReturn:
    if not in_hook():
        sys.exit(f"aa-ma: {message}")
    if peek("hook_event_name") != "Stop":  # which would repeat it after every turn
        print(json.dumps({"systemMessage": f"aa-ma: {message}"}))
    sys.exit(0)


def install(requirements: str, environment: Path) -> None:
    failure = environment.with_suffix(".failed")
    if in_hook() and (reason := recent_failure(failure)) and peek("source") != "startup":
        give_up(reason)
    try:
        run_builder(requirements, environment)
    except subprocess.TimeoutExpired:
        give_up("still installing its dependencies in the background. Hooks are off until then.")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        give_up(
            f"cannot install its dependencies in {environment.parent}: {error.strerror}. "
            "Start a new Claude Code session, or set XDG_CACHE_HOME to a writable folder."
        )
    if not (environment / "lib").is_dir():
        log = environment.with_suffix(".log")
        give_up(recent_failure(failure) or f"the install was cut short. Try again; see {log}")


def run_builder(requirements: str, environment: Path) -> None:
    """A hook's build is detached: Claude Code's time limit would otherwise kill it every time."""
    environment.parent.mkdir(parents=True, exist_ok=True)
    script = Path(__file__).with_name("builder.py")
    with environment.with_suffix(".log").open("ab") as log:
        builder = subprocess.Popen(
            [sys.executable, "-I", "-X", "utf8", script, requirements, environment.absolute()],
            cwd=os.path.abspath(os.sep),  # where no project's uv.toml or pyproject.toml is found
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=in_hook(),
        )
    if not in_hook():
        builder.wait()
        return
    # Long enough for an idle lock to be taken and dated afresh, which is how a build begins.
    with contextlib.suppress(subprocess.TimeoutExpired):
        builder.wait(HOOK_GRACE_SECONDS)
    builder.wait(HOOK_WAIT_SECONDS - age(environment.with_name("lock")))


def age(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime) if path.exists() else 0


def recent_failure(failure: Path) -> str:
    with contextlib.suppress(OSError):
        if age(failure) < RETRY_AFTER_SECONDS:
            return failure.read_text(encoding="utf-8")
    return ""


def peek(field: str) -> object:
    """Look at the hook's payload, and put it back for aa-ma to read."""
    raw = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8")
    try:
        return json.loads(raw)[field]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def remember_python(pointer: Path) -> None:
    draft = pointer.with_suffix(f".{os.getpid()}")
    draft.write_bytes(os.fsencode(Path(sys.executable).as_posix()) + b"\n")
    draft.replace(pointer)


def compile_sources(source: Path, loader: type[SourceFileLoader]) -> None:
    """Compile every module now: the verb that first needs one may be unable to write."""
    for path in source.rglob("*.py"):
        with contextlib.suppress(SyntaxError):  # reported if the module is ever imported
            loader(path.stem, str(path)).get_code(path.stem)
