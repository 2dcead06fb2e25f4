"""The Jinja templates. Slow to import: keep it off the hot paths."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

_PACKAGE = Path(__file__).parent.parent


def folder() -> Path:
    """Inside the package in a wheel; at the top of a checkout or an installed plugin."""
    packaged = _PACKAGE / "templates"
    return packaged if packaged.is_dir() else _PACKAGE.parent.parent / "templates"


def render(
    template: str, filters: Mapping[str, Callable[..., Any]] | None = None, /, **values: Any
) -> str:
    environment = Environment(
        loader=FileSystemLoader(folder()),
        autoescape=select_autoescape(["html.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters or {})
    return environment.get_template(template).render(**values)
