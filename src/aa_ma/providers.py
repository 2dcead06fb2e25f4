"""The import paths of 0.1.1, such as `aa_ma.providers.client`, as aliases of `aa_ma.mirrors`."""

import sys
from importlib import import_module

__path__: list[str] = []
_MOVED = {"settings": "provider", "connect": "sync", "clickup_index": "clickup"}

for _name in ("provider", "client", "mirror", "notion", "clickup", *_MOVED):
    _module = import_module(f"aa_ma.mirrors.{_MOVED.get(_name, _name)}")
    globals()[_name] = sys.modules[f"{__name__}.{_name}"] = _module
