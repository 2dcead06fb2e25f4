"""The user's own folders. They follow the XDG variables on every system."""

import os
from pathlib import Path


def _folder(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable, "")
    return (Path(chosen) if os.path.isabs(chosen) else Path.home() / default) / "aa-ma"


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config")


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state")


def data_folder() -> Path:
    return _folder("XDG_DATA_HOME", ".local/share")


def cache_folder() -> Path:
    return _folder("XDG_CACHE_HOME", ".cache")
