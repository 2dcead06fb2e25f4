import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    """Checks find this Python and its pytest, without the plugins of the suite that runs them."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
