"""The plugin as users receive it, and what installing it needs, each made once per test run."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PYTHON = Path(sys._base_executable).resolve()
UV = shutil.which("uv", path=sysconfig.get_path("scripts"))
# Taken at import, before fixtures empty the home: downloading needs the developer's pip settings.
DEVELOPER_ENV = dict(os.environ)


def link(folder: Path, **programs: str | Path) -> None:
    for name, target in programs.items():
        (folder / name).symlink_to(target)


def succeed(*argv: str | Path, **options) -> str:
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
    return done.stdout


def once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Fill `folder` unless it exists. Of racing xdist workers, the first to finish wins."""
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        draft.chmod(0o755)
        fill(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
            shutil.rmtree(draft)
    return folder


def copy_work_tree(target: Path) -> None:
    """What a commit of everything would hold, less the tests."""
    listing = succeed("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file() and not name.startswith(("tests/", ".venv")):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, target / name)


def commit_all(repo: Path) -> None:
    env = {**DEVELOPER_ENV, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ("git", "-C", repo, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for args in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Release")):
        succeed(*git, *args, env=env)


def offline_index(wheelhouse: Path) -> dict[str, str]:
    """Variables that make pip and uv install from `wheelhouse` and from nowhere else."""
    return {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": wheelhouse.as_uri(),
        "UV_NO_CONFIG": "1",
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": wheelhouse.as_uri(),
    }


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory) -> Path:
    """A folder that all xdist workers of this run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def plugin(run_folder) -> Path:
    """A snapshot of the work tree, uncommitted files included. Shared: copy it to change it."""
    return once(run_folder / "plugin", copy_work_tree)


@pytest.fixture(scope="session")
def plugin_repo(run_folder, plugin) -> Path:
    """The snapshot as a git repository, for `rig.install(rig.git_url(plugin_repo))`."""

    def fill(repo: Path) -> None:
        shutil.copytree(plugin, repo, dirs_exist_ok=True)
        commit_all(repo)

    return once(run_folder / "plugin-repo", fill)


def wheels(requirements: Path, pytestconfig: pytest.Config, run_folder: Path) -> Path:
    """Wheels of the pinned dependencies and the build backend: the suite's only download."""
    key = hashlib.sha256(requirements.read_bytes() + sys.version.encode()).hexdigest()[:12]
    cache = getattr(pytestconfig, "cache", None)

    def fill(folder: Path) -> None:
        download = (sys.executable, "-m", "pip", "download", "--only-binary=:all:")
        succeed(*download, "-d", folder, "-r", requirements, "hatchling", env=DEVELOPER_ENV)

    return once((cache.mkdir("wheelhouse") if cache else run_folder) / key, fill)


@pytest.fixture(scope="session")
def wheelhouse(pytestconfig, run_folder) -> Path:
    return wheels(ROOT / "requirements.txt", pytestconfig, run_folder)


@pytest.fixture(scope="session")
def built_runtime(run_folder, plugin, wheelhouse) -> Path:
    """The launcher's folder after a first use of `plugin`. Its own lock keeps workers apart."""

    def fill(tools: Path) -> None:
        link(tools, python3=PYTHON, **({"uv": UV} if UV else {}))

    home = run_folder / "built-home"
    env = {"HOME": str(home), "PATH": str(once(run_folder / "built-tools", fill))}
    env |= offline_index(wheelhouse)
    launcher = plugin / "bin" / "aa-ma"
    done = subprocess.run([launcher, "--help"], env=env, capture_output=True, check=False)
    runtime = home / ".cache" / "aa-ma" / "runtime"
    assert (runtime / "python").exists(), done.stderr
    return runtime
