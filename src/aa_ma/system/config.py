"""Settings. Each feature declares its own section; shared settings override personal ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from aa_ma.system import cache, files, text, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

T = TypeVar("T", bound=tuple[Any, ...])


def shared_file(project: Project) -> Path:
    return project.dev / "aa-ma.toml"


def personal_file() -> Path:
    return user_folders.config_folder() / "aa-ma.toml"


def parse(data: bytes, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.decode(data, name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AaMaError(
            f"{name} is not valid TOML: {error}", "correct that line", "bad_settings"
        ) from None


class Section(Generic[T]):
    """A `[name]` table, read into the NamedTuple `shape`, whose fields all have defaults.

    `personal` keys (commands, URLs, paths) are ignored in the shared file, which comes with a
    clone. `limits` gives the lowest and highest value of a number.
    """

    def __init__(
        self,
        name: str,
        shape: type[T],
        *,
        personal: tuple[str, ...] = (),
        limits: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self.name = name
        self.shape = shape
        self.personal = personal
        self.limits = limits or {}

    def load(self, project: Project) -> T:
        values: dict[str, Any] = {}
        if personal_file().exists():
            data = files.read_bytes(personal_file())
            values |= self._read(project, data, str(personal_file()), ignore=())
        if shared_file(project).exists():
            data = project.read_bytes(shared_file(project))
            values |= self._read(
                project, data, project.relative(shared_file(project)), ignore=self.personal
            )
        return self.shape(**values)

    def _read(self, project: Project, data: bytes, name: str, ignore: tuple[str, ...]) -> Any:
        def read() -> dict[str, Any]:
            table = parse(data, name).get(self.name, {})
            if not isinstance(table, dict):
                raise AaMaError(
                    f"{name}: {self.name} is not a table", f"write [{self.name}]", "bad_settings"
                )
            kept = {key: value for key, value in table.items() if key not in ignore}
            return self._validate(kept, name) if kept else {}

        return cache.cached(project, f"config:{name}:{self.name}", data, read)

    def _validate(self, table: dict[str, Any], name: str) -> dict[str, Any]:
        from aa_ma.system import validation

        model = validation.model_of(self.shape, self.limits)
        checked = validation.validate(model, table, f"{name} [{self.name}]")
        return checked.model_dump(mode="json", exclude_unset=True)
