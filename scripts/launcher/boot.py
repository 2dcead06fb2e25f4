"""Run aa-ma from the plugin's src/ on its private environment.

Python compiles this file on every call, so whatever is not needed each time is in first_use.py.
"""

import os
import sys
import zlib

# The same classes as importlib.machinery has, without the time that importing it takes.
from _frozen_importlib_external import FileFinder, SourceFileLoader


def environment_name(requirements: str) -> str:
    """Name the pins and the binary interface; a cache may be shared between machines."""
    with open(requirements, "rb") as file:
        digest = zlib.crc32(file.read())
    if sys.platform == "win32":
        machine = sys.winver.replace(".", "")
    else:
        machine = sys.abiflags + os.uname().machine
    return f"{digest:08x}-{sys.implementation.cache_tag}-{sys.platform}-{machine}"


def keep_bytecode_in(folder: str, source: str) -> type[SourceFileLoader]:
    """Cache the bytecode of `source` alone; sys.pycache_prefix would move the stdlib's too."""

    class Loader(SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            return super().get_data(folder + path[len(source) :] if path[-4:] == ".pyc" else path)

        def set_data(self, path: str, data: bytes, *, _mode: int = 0o666) -> None:  # type: ignore[override]
            super().set_data(folder + path[len(source) :], data)

    def finder(path: str) -> FileFinder:
        if not (path + os.sep).startswith(source + os.sep):
            raise ImportError
        return FileFinder(path, (Loader, [".py"]))

    sys.path_hooks.insert(0, finder)
    return Loader


def restore_locale(before: str) -> None:
    """In the C locale Python exports its own LC_CTYPE, which the user's checks would inherit."""
    if before:
        os.environ["LC_CTYPE"] = before[1:]
    else:
        os.environ.pop("LC_CTYPE", None)


def boot() -> int | str | None:
    runtime, origin, ctype = sys.argv[1:4]
    sys.argv[:4] = ["aa-ma"]
    restore_locale(ctype)
    here = os.path.dirname(os.path.realpath(__file__))
    root = os.path.dirname(os.path.dirname(here))
    source, requirements = os.path.join(root, "src"), os.path.join(root, "requirements.txt")
    environment = os.path.join(runtime, environment_name(requirements))
    bytecode = os.path.join(environment, "bytecode", f"{zlib.crc32(os.fsencode(root)):08x}")
    loader = keep_bytecode_in(bytecode, source)
    if origin == "found" or not os.path.isdir(bytecode):
        sys.dont_write_bytecode = True
        sys.path.append(here)
        import first_use

        sys.path.pop()
        sys.dont_write_bytecode = False
        first_use.prepare(requirements, environment, source, bytecode, loader)
    sys.path += [source, os.path.join(environment, "lib")]
    from aa_ma.cli.main import main

    try:
        return main()
    except SystemExit as stop:
        return stop.code


if __name__ == "__main__":
    status = boot()
    sys.exit(1 if status == 2 and sys.argv[1:2] == ["hook"] else status)
