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

PYTHON = (sys.executable, "-I", "-X", "utf8")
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


def installer_variables(installer: str, scratch: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not belongs_to_project(name)}
    if Path(installer).stem == "uv":  # its Python would load the user's site, where pip may live
        kept["PYTHONNOUSERSITE"] = "1"
    return kept | {
        "PIP_REQUIRE_VIRTUALENV": "0",
        "PIP_USER": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_HTTP_RETRIES": "1",
        "UV_HTTP_TIMEOUT": "15",
        "TMPDIR": str(scratch),
    }


def run(command: list[str], scratch: Path, cwd: Path | None = None) -> bool:
    print("$", *command, flush=True)
    variables = installer_variables(command[0], scratch)
    try:
        subprocess.run(command, cwd=cwd, env=variables, timeout=INSTALL_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        print(error, flush=True)
        return False
    return True


def pip_from_wheel(*folders: Path) -> list[str] | None:
    wheel = next((wheel for folder in folders for wheel in folder.glob("pip-*.whl")), None)
    return [*PYTHON, str(wheel / "pip")] if wheel else None


def pip_from_apt(scratch: Path) -> list[str] | None:
    """Debian's Python comes with neither pip nor ensurepip, but anyone may unpack its package."""
    if shutil.which("apt-get") and run(
        ["apt-get", "download", "python3-pip-whl"], scratch, scratch
    ):
        for package in scratch.glob("*.deb"):
            run(["dpkg-deb", "--extract", str(package), str(scratch / "deb")], scratch)
    return pip_from_wheel(scratch / "deb/usr/share/python-wheels")


def find_pip(scratch: Path) -> list[str] | None:
    """This Python's pip, else the wheel that ensurepip would install, else any to be had."""
    if importlib.util.find_spec("pip"):
        return [*PYTHON, "-m", "pip"]
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    if pip := pip_from_wheel(bundled, Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)):
        return pip
    if other := shutil.which("pip3") or shutil.which("pip"):
        return [other, "--python", sys.executable]
    return pip_from_apt(scratch)


def installers(scratch: Path) -> Iterator[list[str]]:
    """uv is faster, but pip gets a turn after it: only pip reads a mirror named in pip.conf."""
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--python", sys.executable, "--no-cache", "--compile-bytecode"]
    if pip := find_pip(scratch):
        yield [*pip, "install", "--no-cache-dir", "--no-input", "--retries=1", "--timeout=15"]


def install(requirements: str, environment: Path, scratch: Path) -> str | None:
    """Build to one side and rename, so that `lib` is whole or absent. Returns what went wrong."""
    problem = (
        f"{sys.executable} has no pip to install dependencies with. Install uv, or on Debian "
        "and Ubuntu run `sudo apt install python3-venv`, and start a new session."
    )
    for attempt, installer in enumerate(installers(scratch)):
        staged = scratch / str(attempt)
        options = ["--only-binary=:all:", "--target", str(staged / "lib"), "-r", requirements]
        if run(installer + options, scratch):
            shutil.rmtree(environment, ignore_errors=True)
            staged.rename(environment)
            return None
        problem = (
            "could not install its dependencies. Check the network and the package index, and "
            f"start a new session. Details: {environment.with_suffix('.log')}"
        )
    return problem


def tidy(runtime: Path) -> None:
    """Drop what builds left, and old environments. Open sessions may use recent ones."""
    built = sorted(runtime.glob("*/lib"), key=lambda lib: lib.stat().st_mtime, reverse=True)
    for folder in [*runtime.glob("build-*"), *(lib.parent for lib in built[ENVIRONMENTS_KEPT:])]:
        # Renamed first, so that a kill cannot leave half an environment under its real name.
        doomed = folder.rename(folder.with_name(f"build-{time.time_ns()}"))
        shutil.rmtree(doomed, ignore_errors=True)
        folder.with_suffix(".log").unlink(missing_ok=True)


def build(requirements: str, environment: Path) -> None:
    failure, asked = environment.with_suffix(".failed"), time.time()
    with (environment.parent / "lock").open("ab") as guard:
        lock(guard.fileno())
        if (environment / "lib").is_dir():
            return
        if failure.exists() and asked < failure.stat().st_mtime <= time.time():
            return  # the build that this one waited for has just failed
        os.utime(guard.name)  # tells waiting hooks when this build began
        environment.with_suffix(".log").write_bytes(b"")
        scratch = Path(tempfile.mkdtemp(prefix="build-", dir=environment.parent))
        if problem := install(requirements, environment, scratch):
            failure.write_text(problem, encoding="utf-8")
        else:
            failure.unlink(missing_ok=True)
        tidy(environment.parent)


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
