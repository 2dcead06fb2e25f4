"""The checks of `T-tests.yaml`, as read."""

from typing import Any, NamedTuple


class Check(NamedTuple):
    name: str
    command: str
    expected: str | None  # all of standard output, trimmed
    expected_pattern: str | None  # searched for in it
    exit_code: int
    timeout: float | None  # seconds
    covers: list[int]  # the acceptance criteria that it proves, counted from 1


Checks = dict[str, list[Check]]  # by label: "milestone 2", "step 1.1"


def from_json(value: Any) -> Checks:
    return {label: [Check._make(row) for row in rows] for label, rows in value.items()}


def to_yaml_data(checks: Checks) -> dict[str, list[dict[str, object]]]:
    """As the file spells them, defaults left out."""

    def entry(check: Check) -> dict[str, object]:
        values = check._asdict() | {"exit_code": check.exit_code or None}
        return {key: value for key, value in values.items() if value not in (None, [])}

    return {label.replace(" ", "_"): list(map(entry, found)) for label, found in checks.items()}
