"""Reads the parts of Claude Code's settings that bear on aa-ma."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from aa_ma.memory.places import claude_folder
from aa_ma.system import files, text, validation
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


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


def paths(project: Project) -> list[Path]:
    """Those that exist. A later one overrides an earlier."""
    own = (project.root / ".claude" / name for name in ("settings.json", "settings.local.json"))
    return [
        path for path in dict.fromkeys([claude_folder() / "settings.json", *own]) if path.exists()
    ]


def read(project: Project, path: Path) -> Settings:
    name = project.relative(path)
    is_personal = path.parent == claude_folder()
    data = files.read_bytes(path) if is_personal else project.read_bytes(path)
    try:
        value = json.loads(text.decode(data, name).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise AaMaError(f"{name} is not valid JSON: {error}", "correct that line") from None
    return validation.validate(Settings, value, name)
