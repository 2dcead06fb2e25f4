"""Checks on what comes from outside. It imports pydantic: keep it off the hot paths."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from aa_ma.system.errors import AaMaError

M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], value: object, where: str) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            for fault in error.errors(include_input=False)[:5]
        ]
        keys = ", ".join(model.model_fields)
        raise AaMaError(
            f"{where}: {'; '.join(faults)}", f"correct it (keys: {keys})", "invalid_input"
        ) from None


def model_of(shape: Any, limits: Mapping[str, tuple[float, float]]) -> type[BaseModel]:
    """A model with the fields of the NamedTuple `shape`."""
    fields: dict[str, Any] = {}
    for key, kind in get_type_hints(shape).items():
        low, high = limits.get(key, (None, None))
        fields[key] = (kind, Field(shape._field_defaults[key], ge=low, le=high))
    return create_model(shape.__name__, __config__=ConfigDict(extra="forbid"), **fields)
