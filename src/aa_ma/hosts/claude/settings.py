"""Reads Claude Code's settings files, and checks that the hooks are set up to run, once each."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

import aa_ma
from aa_ma.memory.storage import claude_folder
from aa_ma.system import error_log, files, redact, text, validation
from aa_ma.system.errors import AaMaError, Finding
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find


class Hook(BaseModel):
    command: str = ""
    args: list[str] = []


class HookGroup(BaseModel):
    hooks: list[Hook] = []


class Permissions(BaseModel):
    allow: list[str] = []


class Settings(BaseModel):
    hooks: dict[str, list[HookGroup]] = {}
    permissions: Permissions = Permissions()
    plugins: dict[str, Any] = Field({}, alias="enabledPlugins")
    hooks_off: bool | None = Field(None, alias="disableAllHooks")

    def commands(self) -> list[tuple[str, str]]:
        """Each hook's event and command line."""
        return [
            (event, " ".join([hook.command, *hook.args]))
            for event, groups in self.hooks.items()
            for group in groups
            for hook in group.hooks
        ]


def _paths(project: Project) -> list[Path]:
    """The settings files that exist. A later one overrides an earlier."""
    own = (project.root / ".claude" / name for name in ("settings.json", "settings.local.json"))
    return [
        path for path in dict.fromkeys([claude_folder() / "settings.json", *own]) if path.exists()
    ]


def _read(project: Project, path: Path) -> Settings:
    name = project.relative(path)
    is_personal = path.parent == claude_folder()
    data = files.read_bytes(path) if is_personal else project.read_bytes(path)
    try:
        value = json.loads(text.decode(data, name).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise AaMaError(f"{name} is not valid JSON: {error}", "correct that line") from None
    return validation.validate(Settings, value, name)


ALLOW_RULE = "Bash(aa-ma *)"
_PLUGIN = Path(aa_ma.__file__).parents[2]
_ALLOWS_VERBS = re.compile(r"Bash(?:\((?:\*|aa-ma ?\*|aa-ma:\*)\))?")
# By the script's own name, since a folder on its path may be called aa-ma too.
_OTHER_SCRIPT = re.compile(r"""(?:aa[-_]ma|no[-_]amnesia)[\w.-]*\.(?:sh|py)(?=["'\s]|$)""")
_OUR_HOOK = re.compile(r"""aa[-_]ma["']?\s+hook\b""")


def findings(project: Project) -> Iterator[Finding]:
    found: dict[str, Settings] = {}
    for path in _paths(project):
        try:
            found[project.relative(path)] = _read(project, path)
        except AaMaError as error:
            yield Finding(error.cause, error.fix)
    yield from _switched_off(found)
    yield from _plugin_files()
    yield from _twice(found)
    yield from _old_prompts()
    yield from _errors()
    rules = (rule for settings in found.values() for rule in settings.permissions.allow)
    if not any(map(_ALLOWS_VERBS.fullmatch, rules)) and find.open_tasks(project):
        problem = "no allow rule covers aa-ma, so an unattended run stops at its first `done`"
        fix = (
            f'add "{ALLOW_RULE}" to permissions.allow in .claude/settings.local.json; '
            "the checks in a task's tests.yaml then run unasked too"
        )
        yield Finding(problem, fix, advice=True)


def _switched_off(found: dict[str, Settings]) -> Iterator[Finding]:
    if os.environ.get("AA_MA_HOOKS_DISABLE") == "1":
        yield Finding("AA_MA_HOOKS_DISABLE=1 silences every hook", "unset it")
    deciding = [name for name, settings in found.items() if settings.hooks_off is not None]
    if deciding and found[deciding[-1]].hooks_off:
        yield Finding(f"{deciding[-1]}: disableAllHooks turns every hook off", "remove that key")
    copies = _copies(found)
    if copies and not any(copies.values()):
        fix = f"`/plugin enable {next(iter(copies))}`"
        yield Finding("the plugin is disabled, so its hooks do not run", fix, advice=True)


def _copies(found: dict[str, Settings]) -> dict[str, bool]:
    """The installed copies of the plugin, and whether each is enabled."""
    states = (item for settings in found.values() for item in settings.plugins.items())
    return {key: bool(on) for key, on in states if key.partition("@")[0] == "aa-ma"}


def _plugin_files() -> Iterator[Finding]:
    """A copy installed by pip has neither file, and needs neither."""
    if not (_PLUGIN / ".claude-plugin").is_dir():
        return
    for name, access in (("hooks/hooks.json", os.R_OK), ("bin/aa-ma", os.X_OK)):
        if not os.access(_PLUGIN / name, access):
            problem = f"{_PLUGIN / name} is missing or has lost its permissions, so no hook runs"
            yield Finding(problem, "`/plugin install aa-ma@aa-ma` again")


def _twice(found: dict[str, Settings]) -> Iterator[Finding]:
    copies = [key for key, on in _copies(found).items() if on]
    if len(copies) > 1:
        problem = f"hooks are registered twice: the plugin is enabled as {' and '.join(copies)}"
        yield Finding(problem, f"`/plugin uninstall {copies[-1]}`")
    for name, settings in found.items():
        for event, command in settings.commands():
            is_other = _OTHER_SCRIPT.search(command)
            if is_other or _OUR_HOOK.search(command):
                shown = shorten(redact.mask(command), 120)
                problem = (
                    f"{name}: a {event} hook is registered twice, by the plugin and as {shown}"
                )
                # Without the plugin, registering `aa-ma hook` by hand is the way to have hooks.
                is_unsure = not (is_other or copies)
                yield Finding(problem, f"remove that entry from hooks.{event}", is_unsure)


def _old_prompts() -> Iterator[Finding]:
    """aa-ma-forge's installer links its commands and skills into the user's folder."""
    folder = claude_folder()
    patterns = ("commands/*aa-ma*.md", "skills/aa-ma-*", "rules/aa-ma*.md")
    if names := sorted(p.relative_to(folder).as_posix() for g in patterns for p in folder.glob(g)):
        problem = f"{folder} holds another aa-ma's prompts: {shorten(', '.join(names), 200)}"
        yield Finding(problem, "remove them, or run that installer's uninstall", advice=True)


def _errors() -> Iterator[Finding]:
    latest = {(failure.where, failure.summary): failure for failure in error_log.recent()}
    fix = f"mend the cause, or report it with the details in {error_log.path()}; then delete that"
    for failure in sorted(latest.values())[-5:]:
        yield Finding(str(failure), fix)
