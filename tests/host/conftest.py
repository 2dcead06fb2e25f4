import os
from collections.abc import Iterator
from contextlib import closing

import pytest

from tests.host.other_api import OtherApi
from tests.host.others import Others, are_installed
from tests.host.rig import Rig
from tests.install.plugin import (
    built_runtime,
    offline_index,
    plugin,
    plugin_repo,
    run_folder,
    wheelhouse,
)

__all__ = ["built_runtime", "plugin", "plugin_repo", "run_folder", "wheelhouse"]


@pytest.fixture
def bare_rig(wheelhouse) -> Iterator[Rig]:
    """Claude Code with nothing installed and no cached environment."""
    if os.name != "posix":
        pytest.skip("the rig needs symbolic links and process groups")
    with Rig() as rig:
        rig.env |= offline_index(wheelhouse)
        yield rig


@pytest.fixture
def rig(bare_rig, plugin, built_runtime) -> Rig:
    """Claude Code with the work tree's plugin loaded and the launcher's environment built."""
    cache = bare_rig.home / ".cache" / "aa-ma"
    cache.mkdir(parents=True)
    (cache / "runtime").symlink_to(built_runtime)
    bare_rig.plugin_dirs.append(plugin)
    return bare_rig


@pytest.fixture
def others(rig) -> Iterator[Others]:
    """Codex, Gemini CLI and OpenCode beside Claude Code."""
    if not are_installed():
        pytest.skip("the pinned Codex, Gemini CLI and OpenCode are missing: scripts/install-hosts")
    with closing(OtherApi()) as api:
        yield Others(rig, api)


@pytest.fixture
def sandboxed(others) -> Others:
    if others.rig.sh("codex", "sandbox", "--", "true", check=False).returncode:
        pytest.skip("Codex's sandbox cannot start here")
    return others
