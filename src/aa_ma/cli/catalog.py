"""Finds the verbs. Only the one that is called gets imported."""

import argparse
import os
from importlib import import_module
from types import ModuleType

GROUPS = ("plan", "work", "look", "remember", "share", "maintain")
_FOLDER = os.path.join(os.path.dirname(__file__), "verbs")


def modules() -> dict[str, str]:
    stems = sorted(name[:-3] for name in os.listdir(_FOLDER) if name.endswith(".py"))
    return {stem.rstrip("_").replace("_", "-"): stem for stem in stems if stem != "__init__"}


def load(verb: str) -> ModuleType:
    return import_module(f"aa_ma.cli.verbs.{modules()[verb]}")


def summary(verb: str) -> str:
    return (load(verb).__doc__ or "").partition("\n")[0]


def parser(verb: str) -> argparse.ArgumentParser:
    module = load(verb)
    made = argparse.ArgumentParser(f"aa-ma {verb}", description=module.__doc__, allow_abbrev=False)
    module.configure(made)
    return made


def grouped() -> dict[str, list[str]]:
    return {group: [verb for verb in modules() if group == load(verb).GROUP] for group in GROUPS}


def overview() -> str:
    lines = ["usage: aa-ma VERB [options]    (aa-ma VERB --help; aa-ma --version)"]
    for group, verbs in grouped().items():
        lines += ["", f"{group.capitalize()}:"]
        lines += [f"  {verb:<12} {summary(verb)}" for verb in verbs]
    return "\n".join(lines)
