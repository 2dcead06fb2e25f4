"""Merges a finished step from its work tree: one commit on top of HEAD, checked as merged."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

from aa_ma.hosts.agent import Command, Request
from aa_ma.proof import evidence
from aa_ma.proof.checks import CheckRunner, Outcome
from aa_ma.runner import worktrees
from aa_ma.runner.attempts import Setup
from aa_ma.runner.landing import Landing
from aa_ma.runner.supervision import Log, Supervisor
from aa_ma.runner.task_files import ConflictError, Files, TaskFiles
from aa_ma.runner.worktrees import WorkTree
from aa_ma.system import digests, git, processes, transaction
from aa_ma.system.text import shorten
from aa_ma.tasks import find, model
from aa_ma.tasks.change import changing
from aa_ma.tasks.model import Item
from aa_ma.tasks.task import Task
from aa_ma.work import run_state, steps
from aa_ma.work.run_state import Tries

_STEP_TRAILER = re.compile(rf"(?m)^{steps.STEP_TRAILER}: (\S+)$")


class Preparation(NamedTuple):
    """The user's `--setup` command."""

    command: str
    seconds: float

    def run(self, setup: Setup, tree: WorkTree, task_name: str) -> str:
        """Why it failed, or ""."""
        if not self.command:
            return ""
        log = Log(run_state.folder(tree.home, task_name) / "logs" / "setup.log", setup.env)
        log.write(f"$ {self.command}  # for {tree.record.label}\n")
        ending = Supervisor(log, digests.random_id(), setup.stopping).run(
            Command.in_shell(self.command),
            Request("", tree.project.root, self.seconds, 0),
            {**setup.env, "AA_MA_ROOT": str(tree.home.root)},
        )
        if not (ending.cut or ending.exit_code):
            return ""
        how = "timed out" if ending.cut else f"exited with {ending.exit_code}"
        said = shorten(ending.stderr or log.mask(ending.answer[-300:]), 300)
        return f"the --setup command {how}{f': {said}' if said else ''} (see {log.path})"


class BrokenError(Exception):
    """Checks that passed apart fail together."""

    def __init__(self, failed: list[tuple[Item, Outcome]]) -> None:
        self.labels = list(dict.fromkeys(item.label for item, _ in failed))
        self.output = "\n".join(str(outcome)[-1500:] for _, outcome in failed[:3])


def hand_in(tree: WorkTree, task_files: TaskFiles, completed: list[str], tries: Tries) -> bool:
    """Record all that a merge needs, since it changes the tree. False if `done` made no commit."""
    record = tree.record
    log = ("log", "-z", "--reverse", "--no-show-signature", "--format=%B", f"{record.base}..HEAD")
    messages = [each for each in git.records(tree.project.root, *log) if _STEP_TRAILER.search(each)]
    committed = [step for each in messages for step in _STEP_TRAILER.findall(each)]
    if not {model.id_of(record.label), *completed} <= set(committed):
        return False
    more = [step for step in completed if step not in _STEP_TRAILER.findall(messages[0])]
    record.message = "\n".join([messages[0].strip(), *(f"{steps.STEP_TRAILER}: {s}" for s in more)])
    record.completed, record.tries = completed, asdict(tries)
    record.ended_with = worktrees.packed(task_files.read(tree.project))
    record.work = git.head(tree.project.root)
    tree.write_record()
    return True


def bring_records(task: Task, tree: WorkTree, task_files: TaskFiles) -> None:
    """Failed checks and facts outlast the tree. After a conflict, its log still has them."""
    if not (tree.record.is_used and tree.exists):
        return
    began, ended = worktrees.unpacked(tree.record.began_with), task_files.read(tree.project)
    with suppress(ConflictError), changing(task, "run") as change:
        here = task_files.read(task.project)
        for name, data in task_files.merge(began, here, ended).items():
            if data != here.get(name):
                change.files.write(task.project.root / name, data)
        change.files.apply()


class Merge:
    """`prepare`, `check`, `commit`, then `land`. Only the last touches the user's work tree."""

    def __init__(self, task: Task, tree: WorkTree, task_files: TaskFiles) -> None:
        self._tree, self._files, self._name = tree, task_files, task.name
        with transaction.locked(task.project):
            self.tip, self._before = git.head(task.project.root), task_files.read(task.project)

    def prepare(self) -> None:
        tree, record = self._tree, self._tree.record
        began, ended = worktrees.unpacked(record.began_with), worktrees.unpacked(record.ended_with)
        merged = self._files.merge(began, self._before, self._reparented(began, ended))
        tree.rebase(self.tip, self._files.kinds)
        self._files.write(tree.project, merged)

    def _reparented(self, began: Files, ended: Files) -> Files:
        """Provenance names the commit before a step's."""
        name = next(name for name, kind in self._files.kinds.items() if kind == "provenance")
        old, parent = began.get(name, b""), self.tip[:12].encode()
        if not ended.get(name, b"?").startswith(old):
            return ended
        new = re.sub(
            rb"(\] STEP COMPLETE .* Parent: )\w+", rb"\g<1>" + parent, ended[name][len(old) :]
        )
        return ended | {name: old + new}

    def _items(self, task: Task) -> Iterator[Item]:
        """Its own, those merged meanwhile, and those that an earlier merge of it broke."""
        record, broke = self._tree.record, self._tree.tries.broke
        for item in (each for each in task.roadmap.items() if each.status == model.COMPLETE):
            is_new = self.tip != record.base and item.label not in record.finished
            if is_new or item.label in broke:
                yield item

    def check(self, setup: Setup, set_up_again: Callable[[], bool]) -> None:
        task = find.select(self._tree.project, self._name)
        outcomes = self._run_checks(setup, task)
        if any(outcome.fault for _, outcome in outcomes) and set_up_again():
            outcomes = self._run_checks(setup, task)  # another step may have added a dependency
        if failed := [(item, outcome) for item, outcome in outcomes if outcome.fault]:
            raise BrokenError(failed)
        if own := [pair for pair in outcomes if pair[0].label == self._tree.record.label]:
            with changing(task, "run") as change:
                evidence.record(change, own[0][0], [outcome for _, outcome in own])
                change.save()

    def _run_checks(self, setup: Setup, task: Task) -> list[tuple[Item, Outcome]]:
        """In a thread, so that this one can end them when the run is stopped."""
        marker = digests.random_id()
        env = processes.marked({**setup.env, "AA_MA_RUN": marker}, marker)
        runner = CheckRunner(task.project, is_strict=True, env=env)
        checks = [(i, c) for i in self._items(task) for c in task.checks.get(i.label, [])]
        wanted = ((i, c) for i, c in checks if not (c.once or setup.stopping()))
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(lambda: [(i, runner.run(c, share=True)) for i, c in wanted])
            while not wait([running], 0.1).done:
                if setup.stopping():
                    processes.end_all(marker)
        return running.result()

    def commit(self) -> str:
        tree, record = self._tree, self._tree.record
        record.merged = tree.commit(self._files.tracked(tree.project, record.work), record.message)
        tree.write_record()
        self._landing = Landing(tree.home, self._files, self.tip, record.merged)
        self._landing.require_room()
        return record.merged

    def land(self) -> list[str]:
        return self._landing.land(self._before, self._files.read(self._tree.project))
