import os
import pkgutil
from importlib import import_module

import pytest

import aa_ma

collect_ignore_glob = [] if hasattr(os, "fork") else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def _imported():
    """So that forked children start warm."""
    for module in pkgutil.walk_packages(aa_ma.__path__, "aa_ma."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
