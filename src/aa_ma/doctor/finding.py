from typing import NamedTuple


class Finding(NamedTuple):
    problem: str
    fix: str
    advice: bool = False  # worth knowing, but nothing is broken
