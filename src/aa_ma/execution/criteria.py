"""What stands behind each acceptance criterion of a milestone."""

from collections.abc import Iterable
from typing import NamedTuple

from aa_ma.execution.evidence import Outcome
from aa_ma.tasks.model import Milestone


class Criterion(NamedTuple):
    number: int
    text: str
    checks: list[str]  # the passed checks that cover it; with none it is only asserted

    @property
    def standing(self) -> str:
        return f"verified by {', '.join(self.checks)}" if self.checks else "asserted"

    def __str__(self) -> str:
        return f"{self.number}. {self.text} [{self.standing}]"


def assess(milestone: Milestone, outcomes: Iterable[Outcome | None]) -> list[Criterion]:
    passed = [outcome.check for outcome in outcomes if outcome and not outcome.fault]
    return [
        Criterion(number, text, [check.name for check in passed if number in check.covers])
        for number, text in enumerate(milestone.criteria, 1)
    ]


def tally(criteria: list[Criterion]) -> str:
    return f"{sum(bool(criterion.checks) for criterion in criteria)}/{len(criteria)}"
