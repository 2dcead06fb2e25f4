"""Install the pinned dependencies: `builder.py REQUIREMENTS ENVIRONMENT`. Output goes to a log.

The environment is a plain folder of packages, not a virtualenv. It needs no ensurepip, and it
outlives the interpreter that built it.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

INSTALL_SECONDS = 600
ENVIRONMENTS_KEPT = 3
# Settings that say where packages come from are the user's. The others (constraints, targets,
# interpreters) are meant for some project.
SOURCE_SETTINGS = (
    "INDEX", "FIND_LINKS", "CERT", "TLS", "PROXY", "TRUSTED_HOST", "INSECURE_HOST", "KEYRING",
    "OFFLINE", "CONFIG",
)  # fmt: skip


def lock(descriptor: int) -> None:
    """Wait for the lock. The system frees it when its holder dies, so it is never stale."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except PermissionError:
                time.sleep(0.1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def belongs_to_project(name: str) -> bool:
    if name.startswith(("PIP_", "UV_")):
        return not any(word in name for word in SOURCE_SETTINGS)
    return name.startswith("PYTHON") or name in ("VIRTUAL_ENV", "CONDA_PREFIX")


def installer_variables(scratch: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not belongs_to_project(name)}
    return kept | {
        "PIP_REQUIRE_VIRTUALENV": "0",
        "PIP_USER": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_HTTP_RETRIES": "1",
        "UV_HTTP_TIMEOUT": "15",
        "TMPDIR": scratch,
    }


def find_pip() -> list[str] | None:
    """This Python's pip, else the wheel that ensurepip would install, else another Python's."""
    python = [sys.executable, "-I", "-X", "utf8"]
    if importlib.util.find_spec("pip"):
        return [*python, "-m", "pip"]
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (bundled, Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)):
        for wheel in folder.glob("pip-*.whl"):
            return [*python, str(wheel / "pip")]
    other = shutil.which("pip3") or shutil.which("pip")
    return [other, "--python", sys.executable] if other else None


def installers() -> Iterator[list[str]]:
    """uv is faster, but pip gets a turn after it: only pip reads a mirror named in pip.conf."""
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--python", sys.executable, "--no-cache", "--compile-bytecode"]
    if pip := find_pip():
        yield [*pip, "install", "--no-cache-dir", "--no-input", "--retries=1", "--timeout=15"]


def install(installer: list[str], requirements: str, environment: Path) -> bool:
    """Build to one side and rename, so that `lib` is either whole or absent."""
    with tempfile.TemporaryDirectory(prefix="build-", dir=environment.parent) as scratch:
        staged = Path(scratch, "environment")
        command = [*installer, "--only-binary=:all:", "--target", str(staged / "lib")]
        # uv splits a path to a requirements file at spaces; pins on the command line are safe.
        command += pins(requirements)
        print("$", *command, flush=True)
        try:
            variables = installer_variables(scratch)
            subprocess.run(command, env=variables, timeout=INSTALL_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            print(type(error).__name__, flush=True)
            return False
        shutil.rmtree(environment, ignore_errors=True)
        staged.rename(environment)
    return True


def pins(requirements: str) -> list[str]:
    lines = Path(requirements).read_text(encoding="utf-8").splitlines()
    return [pin for line in lines if (pin := line.partition("#")[0].strip())]


def explain(environment: Path, tried: bool) -> str:
    if not tried:
        return (
            f"{sys.executable} has no pip to install dependencies with. Install uv, or on Debian "
            "and Ubuntu run `sudo apt install python3-venv`, and start a new session."
        )
    return (
        "could not install its dependencies. Check the network and the package index, and start "
        f"a new session. Details: {environment.with_suffix('.log')}"
    )


def tidy(runtime: Path) -> None:
    """Drop what killed builds left, and old environments; a running session may use a recent one."""
    built = sorted(runtime.glob("*/lib"), key=lambda lib: lib.stat().st_mtime, reverse=True)
    for folder in [*runtime.glob("build-*"), *(lib.parent for lib in built[ENVIRONMENTS_KEPT:])]:
        # Renamed first, so that a kill cannot leave half an environment under its real name.
        doomed = folder.rename(folder.with_name(f"build-{time.time_ns()}"))
        shutil.rmtree(doomed, ignore_errors=True)


def build(requirements: str, environment: Path) -> None:
    failure, asked = environment.with_suffix(".failed"), time.time()
    with (environment.parent / "lock").open("ab") as guard:
        lock(guard.fileno())
        if (environment / "lib").is_dir():
            return
        if failure.exists() and asked < failure.stat().st_mtime <= time.time():
            return  # the build that this one waited for has just failed
        environment.with_suffix(".log").write_bytes(b"")
        candidates = list(installers())
        if any(install(installer, requirements, environment) for installer in candidates):
            failure.unlink(missing_ok=True)
        else:
            failure.write_text(explain(environment, bool(candidates)), encoding="utf-8")
        tidy(environment.parent)


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
