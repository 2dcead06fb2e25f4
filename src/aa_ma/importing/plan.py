"""A plan as it was read: phases and their steps, before they get ids."""

from dataclasses import dataclass, field

from aa_ma.importing.page import labelled


@dataclass(eq=False)
class Entry:
    title: str
    line: int
    status: str = ""  # "" where the source does not say
    label: str = ""  # what the source calls it: "t012", "2a"
    details: list[str] = field(default_factory=list)  # the lines that go with it
    has_code: bool = False
    id: str = ""
    needs: list["Entry"] = field(default_factory=list)

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in map(labelled, self.details) if key in keys and value]


@dataclass(eq=False)
class Step(Entry):
    group: str = ""  # the subheading that it is under


@dataclass(eq=False)
class Phase(Entry):
    steps: list[Step] = field(default_factory=list)
