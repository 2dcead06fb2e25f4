"""Records the names of 0.1.1 in `data/surface.json`: `python -m tests.released.record_surface`.

It reads the release's own parsers and settings, which the tests may not.
"""

import argparse
import os
import re
import sys
import typing
from itertools import zip_longest

from tests.released import release, stored, surface

# The classes and methods that the manual names. `Memory` adds all of its public methods.
PYTHON = {
    "aa_ma.memory.api:Memory": [],
    "aa_ma.system.errors:AaMaError": [],
    "aa_ma.providers.provider:Address": [],
    "aa_ma.providers.provider:Provider": ["headers", "read", "write", "forget", "fields"],
    "aa_ma.providers.client:Client": ["get", "create", "update"],
    "aa_ma.providers.client:Transient": [],
    "aa_ma.providers.client:NotFound": [],
    "aa_ma.providers.client:Stopped": [],
}
SETTING_VALUES = {
    "claims.remote": ["origin"],
    "gates.signing_key": ["~/.ssh/id_ed25519"],
    "memory.command": ["false"],
    "memory.folder": ["~/notes"],
    "memory.orgs": [["acme"], []],
    "sync.api_url": ["http://127.0.0.1:1"],
    "sync.clickup_assignees": [{"Tester": "tester@example.invalid"}],
    "sync.clickup_list": [42],
    "sync.clickup_workspace": [900],
    "sync.notion_page": ["1f2e3d4c5b6a47988695a4b3c2d1e0ff"],
    "sync.provider": ["local", "clickup", "notion"],
    "team.owner": ["Bea"],
}


def value_for(action):
    for value in (surface.WORDS, "1", "7d", "2099-01-01", "1:seen"):
        try:
            (action.type or str)(value)
        except (ValueError, argparse.ArgumentTypeError):
            continue
        return value
    raise AssertionError(action)


def spellings(action):
    """Every way to give one argument: each name, choice and number of values."""
    values = [[choice] for choice in action.choices or ()]
    values = values or [[] if action.nargs == 0 else [value_for(action)]]
    values += [values[0] * 2] * (action.nargs in ("+", "*"))
    values += [[]] * (action.nargs == "?" and bool(action.option_strings))
    names = [[name] for name in action.option_strings] or [[]]
    return [name + value for name in names for value in values]


def calls(parser):
    """The shortest call, then as few as give every spelling of every argument."""
    actions = [a for a in parser._actions if not isinstance(a, argparse._HelpAction)]
    if actions and isinstance(actions[0], argparse._SubParsersAction):
        for inner in actions[0].choices.values():
            yield from calls(inner)
        return
    actions.sort(key=lambda action: bool(action.option_strings))
    groups = parser._mutually_exclusive_groups
    grouped = [action for group in groups for action in group._group_actions]
    # In an exclusive group one argument stands for the others, so a group is one slot.
    slots = [(_is_required(parser, a), [a]) for a in actions if a not in grouped]
    slots += [(group.required, group._group_actions) for group in groups]
    slots.sort(key=lambda slot: bool(slot[1][0].option_strings))
    ways = [[way for action in slot for way in _all_at_once(action)] for _, slot in slots]
    least = [spellings(slot[0])[0] if is_required else [] for is_required, slot in slots]
    rows = [least, *zip_longest(*ways)]
    words = (
        [w for way, needed in zip(row, least, strict=True) for w in way or needed] for row in rows
    )
    yield parser.prog.removeprefix("aa-ma "), list(dict.fromkeys(map(" ".join, words)))


def _is_required(parser, action):
    if action.nargs == "*":  # `search` asks for its query after parsing
        return parser.prog == "aa-ma search"
    return action.required


def _all_at_once(action):
    """A flag can be repeated, so one call takes all of its spellings."""
    if action.option_strings == ["--watch"]:  # it never ends, and has a test of its own
        return []
    ways = spellings(action)
    return [[word for way in ways for word in way]] if action.option_strings else ways


def settings():
    from aa_ma.doctor.settings import all_sections

    found = {}
    for name, section in all_sections().items():
        for key, default in section.shape._field_defaults.items():
            kind = section.shape.__annotations__[key]
            choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
            values = [True, False] if kind is bool else [*choices] or [default]
            values = SETTING_VALUES.get(f"{name}.{key}", [*values, *section.limits.get(key, ())])
            found[f"{name}.{key}"] = {"personal": key in section.personal, "values": values}
    return found


def python_names():
    from aa_ma.memory.api import Memory

    PYTHON["aa_ma.memory.api:Memory"] = [name for name in vars(Memory) if name[0] != "_"]
    names = [*PYTHON, *(f"{kind}.{method}" for kind in PYTHON for method in PYTHON[kind])]
    names.remove("aa_ma.providers.client:Client")  # a provider is handed one, and makes none
    return {name: surface.parameters(name) for name in sorted(names)}


def record(top, source):
    sys.path.insert(0, str(source / "src"))
    from aa_ma.cli import catalog

    assert catalog.__file__.startswith(str(source))
    stored.import_history(top / "project")
    stored.write_files(top)
    project = release.Released(top / "project")
    project.clock_shift = 0
    project.write(top / surface.WORDS, "Some words.\n")
    os.chdir(top)
    handlers = re.findall(r'" hook ([\w ]+)"', (source / "hooks/hooks.json").read_text())
    return {
        "plugin": surface.plugin_parts(source),
        "hook handlers": " ".join(handlers).split(),
        "calls": dict(c for verb in catalog.modules() for c in calls(catalog.parser(verb))),
        "json": surface.json_keys(project, top / "home"),
        "settings": settings(),
        "python": python_names(),
    }


if __name__ == "__main__":
    with release.workspace() as folders:
        release.save("surface", record(*folders))
