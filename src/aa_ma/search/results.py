"""Runs one search, from the request to its hits."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from aa_ma.search import index, queries
from aa_ma.system import clock
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task


class Request(NamedTuple):
    phrasings: Sequence[str]
    limit: int = 8
    completed: bool = False  # add archived tasks
    task: str | None = None
    kinds: Sequence[str] = ()
    states: Sequence[str] = ()


class Hit(NamedTuple):
    path: str  # from the project's root, if it lies there
    line: int
    task: str | None  # None for a note
    kind: str
    heading: str
    superseded: bool
    text: str


class Results(NamedTuple):
    hits: list[Hit]
    words: list[str]  # that were looked for
    absent: list[str]  # those that occur in no passage
    problems: list[str]  # why some files were not searched
    left_out: int  # archived tasks that `completed` would add


def search(project: Project, request: Request, progress: index.Progress) -> Results:
    tasks = find.all_tasks(project)
    chosen = _chosen(project, tasks, request)
    listed = index.listing(project, tasks)
    about_tasks = request.task is not None or bool(request.states)
    owners = [*map(index.owner_of, chosen), *(() if about_tasks else [index.NOTE])]
    scope = queries.Scope(request.kinds or index.KINDS, owners)
    asked = list(map(queries.read_query, _phrasings(request.phrasings)))
    wanted = list(dict.fromkeys(word for query in asked for word in query.words))
    left_out = 0 if about_tasks else len(tasks) - len(chosen)

    def ask(db: sqlite3.Connection) -> Results:
        best = queries.best(db, asked, scope, request.limit)
        hits = [_hit(db, project, found) for found in best]
        absent = queries.absent(db, wanted, scope)
        return Results(hits, wanted, absent, index.problems(db), left_out)

    return index.query(project, listed, ask, progress)


def _phrasings(typed: Sequence[str]) -> list[str]:
    """Single words are one query that was typed without quotes."""
    is_one = all(len(phrasing.split()) < 2 for phrasing in typed)
    return [" ".join(typed)] if is_one else list(dict.fromkeys(typed))


def _chosen(project: Project, tasks: list[Task], request: Request) -> list[Task]:
    if request.task is not None:
        tasks = [find.select(project, request.task)]
    elif not (request.completed or request.states):
        tasks = [task for task in tasks if not task.archived]
    return [task for task in tasks if not request.states or task.state in request.states]


def _hit(db: sqlite3.Connection, project: Project, found: int) -> Hit:
    select = "SELECT path, line, owner, kind, heading, until, text FROM passages WHERE id = ?"
    key, line, owner, kind, heading, until, text = db.execute(select, (found,)).fetchone()
    task = None if kind == index.NOTE else owner.rpartition("/")[2]
    superseded = "" < until < clock.today()
    return Hit(project.relative(index.path_of(key)), line, task, kind, heading, superseded, text)
