from typing import NamedTuple


class Finding(NamedTuple):
    where: str  # a file and line, or a commit
    message: str
    fails: bool = True  # False for what is worth knowing and is no fault

    def __str__(self) -> str:
        return f"{'FAIL' if self.fails else 'note'} {self.where}: {self.message}"
