import os

import pytest

from tests.host.conftest import bare_rig, rig
from tests.install.machine import Machine
from tests.install.plugin import built_runtime, plugin, plugin_repo, run_folder, wheelhouse

__all__ = ["bare_rig", "built_runtime", "plugin", "plugin_repo", "rig", "run_folder", "wheelhouse"]


@pytest.fixture
def pip_machine(tmp_path, wheelhouse) -> Machine:
    """Python and no uv. Every path has a space, a quote and an accent in it."""
    if os.name != "posix":
        pytest.skip("needs symbolic links and signals")
    return Machine(tmp_path.resolve() / "Zoë's Mac", wheelhouse)


@pytest.fixture
def machine(pip_machine) -> Machine:
    pip_machine.add_uv()
    return pip_machine
