"""What a model may propose. The program checks it all before it applies any of it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Strict(BaseModel):
    # A misspelt key could turn a personal note into a committed one.
    model_config = ConfigDict(extra="forbid")


class Text(_Strict):
    title: Words
    body: Words
    tags: list[str] = []


class Proposed(Text):
    scope: Literal["project", "module", "agent", "personal", "organisation"] | None = None
    module: str | None = None
    agent: str | None = None
    org: str | None = None
    general: bool = False
    updates: str | None = None
    supersedes: str | None = None
    entries: list[str] = []


class Consolidation(_Strict):
    notes: list[Proposed] = Field(max_length=200)
    entries: list[str] = []


class Merge(Text):
    action: Literal["merge"]
    ids: list[str] = Field(min_length=2)


class Split(_Strict):
    action: Literal["split"]
    id: str
    into: list[Text] = Field(min_length=2, max_length=50)


class Rename(_Strict):
    action: Literal["rename"]
    id: str
    title: Words


class Retag(_Strict):
    action: Literal["retag"]
    id: str
    tags: list[str]


class Retire(_Strict):
    action: Literal["retire"]
    id: str
    reason: Words


Action = Merge | Split | Rename | Retag | Retire


class Defrag(_Strict):
    actions: list[Action] = Field(max_length=500)


class Lesson(_Strict):
    agent: Words
    text: Annotated[Words, StringConstraints(max_length=1000)]
    general: bool = False
    supersedes: str | None = None


class Lessons(_Strict):
    lessons: list[Lesson] = Field(max_length=20)
