"""A run whose steps are done side by side, each in a work tree, and merged one at a time.

Only the agents' sessions are in other threads. This one alone changes the user's work tree, the
run's state and the remote.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from aa_ma.hosts.agent import Usage
from aa_ma.runner import attempts, edits, head, merging, team, worktrees
from aa_ma.runner.attempts import Job, Result
from aa_ma.runner.edits import Edits
from aa_ma.runner.landing import InTheWayError
from aa_ma.runner.loop import Runner
from aa_ma.runner.merging import BrokenError, Merge, Preparation
from aa_ma.runner.notices import Notice, Progress
from aa_ma.runner.options import Options
from aa_ma.runner.supervision import GRACE, Ending
from aa_ma.runner.task_files import ConflictError, TaskFiles
from aa_ma.runner.waiting import Stopped
from aa_ma.runner.worktrees import WorkTree
from aa_ma.system import git, processes, redact, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import find, model
from aa_ma.tasks.change import changing
from aa_ma.tasks.commit import Message
from aa_ma.tasks.task import Task
from aa_ma.work import run_policy, steps
from aa_ma.work.run_policy import Decision, Move
from aa_ma.work.run_state import Attempt, Obstacle, Tries

_ALONE_AFTER = 2  # redos, after which a step has the run to itself
_LONGEST_POLL = 30  # seconds between looks at the remote


class Session(NamedTuple):
    tree: WorkTree
    job: Job
    result: "Future[Result]"


def runner(task: Task, options: Options, progress: Progress, payer: str) -> Runner:
    """A run without --jobs still merges what one with it has left."""
    in_trees = options.in_work_trees or worktrees.left_over(task.project, task.name)
    return (ParallelRunner if in_trees else Runner)(task, options, progress, payer)


class ParallelRunner(Runner):
    def __init__(self, task: Task, options: Options, progress: Progress, payer: str) -> None:
        super().__init__(task, options, progress, payer)
        self._files = TaskFiles(task)
        self._preparation = Preparation(options.setup, options.step_seconds)
        self._pool = ThreadPoolExecutor(options.jobs)
        self._sessions: list[Session] = []
        self._done: list[WorkTree] = []  # to be merged, oldest first
        self._branch = team.Branch(task) if options.push else None
        self._leases = team.Leases(task, self._branch.remote) if self._branch else None
        self._poll = 1.0

    # Scheduling

    def _turn(self) -> None:
        self._collect()
        if not self.signals.received:
            self._sync()
        stamp, task = self._stamp(), self._active_task()
        decision = self._decide(task)
        moves = self._startable(decision)
        if self._leases:
            before = set(self._leases.held)
            moves = self._claimed(task, self._leases, moves)
            if set(self._leases.held) - before:
                return None  # someone may have finished and released it since we last looked
        if moves:
            self._poll = 1
            return (
                self._start(task, moves[0]) if moves[0].kind == "step" else self._do(task, moves[0])
            )
        if self._done:
            return self._merge(task, self._done[0])
        return self._idle(decision, stamp)

    def _busy(self) -> list[str]:
        trees = [*self._done, *(session.tree for session in self._sessions)]
        return [tree.record.label for tree in trees]

    def _is_alone(self, label: str) -> bool:
        return self.state.tries.get(label, Tries()).redone >= _ALONE_AFTER

    def _startable(self, decision: Decision) -> list[Move]:
        """In the order in which to start them."""
        busy = self._busy()
        moves = [move for move in decision.moves if move.item.label not in busy]
        if self.run.resting_until > time.time():
            return [move for move in moves if move.kind not in run_policy.NEEDS_AGENT]
        alone = [m for m in moves if m.kind == "step" and self._is_alone(m.item.label)]
        is_full = len(busy) >= self.options.jobs or any(map(self._is_alone, busy))
        if is_full or (busy and (alone or self._unreserved() <= 0)):
            return [move for move in moves if move.kind not in run_policy.NEEDS_AGENT]
        return alone + [move for move in moves if move not in alone]

    def _idle(self, decision: Decision, stamp: object) -> None:
        is_shared = bool(self._leases and decision.moves)
        if not (self._sessions or decision.moves):
            self._wait_or_stop(decision, stamp)
            # A step is refused only for a person's claim, which may be gone by now.
            self._refused = {key: each for key, each in self._refused.items() if key[0] != "run"}
            return None
        if not self._sessions and self.run.resting_until > time.time():
            return self.rests.take(self._seconds_left())
        look_at = time.time() + (self._poll if is_shared else 60)
        self._poll = min(self._poll * 1.5, _LONGEST_POLL)
        while not (self.signals.received or time.time() > look_at or self._stamp() != stamp):
            if self._leases and self._leases.is_due:
                break
            if not self._sessions:
                time.sleep(0.2)
            elif wait([s.result for s in self._sessions], 0.2, "FIRST_COMPLETED").done:
                break
        return None

    # Other machines

    def _sync(self) -> None:
        for note in self._branch.sync() if self._branch else ():
            self._note(note)

    def _claimed(self, task: Task, leases: team.Leases, moves: list[Move]) -> list[Move]:
        """Those that are ours. A claim is released only once its result is on the remote."""
        busy = [model.id_of(label) for label in self._busy()]
        wanted = [model.short_id(move.item) for move in moves]
        ours = [each for each in wanted if each in leases.held][:1]
        if any(each[0] == "M" and each not in ours for each in leases.held):
            self._commit_records()  # a review, or a step that was reopened
            self._sync()
        if leases.is_due or (wanted and not ours) or {*leases.held} - {*busy, *ours}:
            leases.hold(busy + ours, wanted, room=not ours)
        for move in moves:
            claim = leases.others.get(model.short_id(move.item))
            if claim is None:
                continue
            if claim.session != team.BY_A_RUN:
                release = f"release {claim.step} --force --remote {claim.remote}"
                command = run_policy.command(task, release)
                obstacle = Obstacle("waiting", move.item.label, f"it is {claim}", command)
                self._refused[move.action.kind, move.item.label] = obstacle
            elif (move.item.label, claim.token) not in self._told:
                self._told.add((move.item.label, claim.token))
                self.progress(Notice("note", f"{move.item.label} is {claim}, in another run"))
        return [move for move in moves if model.short_id(move.item) in leases.held]

    # Attempts

    def _unreserved(self) -> float:
        return self.terms.max_cost - self.run.cost - sum(s.job.budget for s in self._sessions)

    def _start(self, task: Task, move: Move) -> None:
        label = move.item.label
        tries = self.state.tries.setdefault(label, Tries())
        tries.saved = super()._shelve(task, label) or tries.saved  # of a run without --jobs
        steps.start(task, move.item.id)
        with transaction.locked(self.project):
            base, content = git.head(self.project.root), self._files.read(self.project)
        tree = WorkTree.add(self.project, self.name, label, base)
        self._files.write(tree.project, content)
        tree.record.began_with = worktrees.packed(content)
        tree.record.finished = [item.label for item in task.roadmap.items() if item.finished]
        tree.write_record()
        sharers = 1 if self._is_alone(label) else self.options.jobs - len(self._sessions)
        budget = max(self._unreserved() / sharers, 0.0001)
        job = self._count(task, move, tree.project.root)._replace(budget=budget)
        self._sessions.append(
            Session(tree, job, self._pool.submit(self._work, tree, job, tries.saved))
        )

    def _work(self, tree: WorkTree, job: Job, earlier: str) -> Result:
        """In a thread of its own."""
        tree.fit_out()
        with Edits(tree.project).adopting(tree.record.label):
            if earlier:
                tree.take_up(earlier)
            fault = self._preparation.run(self.setup, tree, self.name)
        if self.signals.received:
            return Result(Ending(), "interrupted", "the run was stopped")
        if fault:
            return Result(Ending(), "error", fault)
        tree.record.is_used = True
        tree.write_record()
        return attempts.run(self.setup, find.select(tree.project, self.name), job)

    def _collect(self) -> None:
        for session in [each for each in self._sessions if each.result.done()]:
            self._sessions.remove(session)
            tree, job, _ = session
            try:
                result = session.result.result()
            except (AaMaError, OSError):
                if not self.signals.received:
                    raise
                # Ctrl-C reached one of our own git commands.
                result = self._judge_again(tree, job.attempt)
                if result.outcome == "failed":
                    result.outcome, result.reason = "interrupted", "the run was stopped"
            cost = result.ending.usage.cost or 0
            was_shared = job.budget < self.terms.max_cost - self.run.cost
            if result.outcome == "failed" and was_shared and cost >= job.budget:
                result.outcome, result.reason = "limit", "it used up its share of --max-cost"
                self.state.tries[tree.record.label].redone = _ALONE_AFTER
            self._finish(tree, job.attempt, result)

    def _judge_again(self, tree: WorkTree, attempt: Attempt) -> Result:
        tree.unlock()
        if not tree.record.is_used:
            return Result(
                Ending("lost"), "interrupted", "the run was killed before the agent began"
            )
        task = find.task_named(tree.project, self.name) if tree.exists else None
        if task is None:
            return Result(Ending("lost"), "failed", "its work tree is gone")
        result = attempts.recover(self.setup, task, attempt)
        result.ending.usage = Usage(attempt.cost, attempt.tokens)
        return result

    def _finish(self, tree: WorkTree, attempt: Attempt, result: Result) -> None:
        """Each part can be repeated after a kill."""
        label, completed, result.completed = attempt.label, result.completed, []
        tries = self.state.tries.setdefault(label, Tries())
        if not result.way_back:  # or the next attempt would take up work that undoes commits
            tries.saved = self._save_work(tree) or tries.saved
        if result.outcome == "done" and not merging.hand_in(tree, self._files, completed, tries):
            result.outcome, result.reason = (
                "failed",
                "the commit of `aa-ma done` is missing",
            )
        if result.outcome == "done":
            self._done.append(tree)
            self._settle(self._task(), attempt, result)
            self.state.tries[label] = Tries(redone=tries.redone)
            return
        if not completed and result.outcome != "error":
            merging.bring_records(self._task(), tree, self._files)
        if result.outcome == "blocked":
            self._block(label, result.reason)
        elif result.outcome == "interrupted" and tries.saved:
            result.notes.append(f"The unfinished work of {label} is in {tries.saved}")
        try:
            self._settle(self._task(), attempt, result)
        finally:
            if attempt.outcome:
                self._remove(tree)

    def _block(self, label: str, reason: str) -> None:
        task, step_id = self._task(), model.id_of(label)
        step = task.roadmap.step(step_id)
        if step and not step.finished and not steps.block(task, step_id, reason).changed:
            with changing(task, "run") as change:  # the agent's own commit is in its tree
                change.save(Message(f"Block {self.name} {step_id}"))

    def _shelve(self, task: Task, label: str) -> str:
        return super()._shelve(task, label) or self.state.tries.get(label, Tries()).saved

    def _save_work(self, tree: WorkTree) -> str:
        ref = edits.ref_for(self.name, model.id_of(tree.record.label))
        return tree.save(self._files.kinds, ref)

    def _remove(self, tree: WorkTree) -> None:
        self._save_work(tree)
        if tree.record.is_kept:
            why = "it has work that no ref can hold, as in a submodule or nested repository"
            self._note(f"The work tree {tree.top} of {tree.record.label} is kept: {why}")
        self._save()
        tree.remove()
        if tree in self._done:
            self._done.remove(tree)

    # Merging

    def _merge(self, task: Task, tree: WorkTree) -> None:
        record = tree.record
        step = task.roadmap.step(model.id_of(record.label))
        where = f"; its work is in {record.saved}" if record.saved else ""
        if head.contains(self.project, "HEAD", record.merged):
            return self._merged(tree)
        if step is None or step.finished or step.status == model.BLOCKED:
            self._note(f"{record.label.capitalize()} was settled meanwhile, and not merged{where}")
            return self._remove(tree)
        if not tree.exists:
            return self._redo(tree, "its work tree is gone", is_free=True)
        merge = Merge(task, tree, self._files)
        try:
            merge.prepare()
            merge.check(self.setup, lambda: self._set_up_again(tree))
            if self.signals.received or git.head(self.project.root) != merge.tip:
                return None
            commit = merge.commit()
        except ConflictError as error:
            reason = f"it conflicts with work that was merged meanwhile: {error.cause}"
            return self._redo(tree, reason, is_free=True)
        except BrokenError as error:
            if self.signals.received:
                return None
            reason = f"once it is merged, the checks of {', '.join(error.labels)} fail"
            return self._redo(tree, reason, error, is_free=merge.tip != record.base)
        except InTheWayError as error:
            self._block(record.label, f"{error.cause}; commit or stash them{where}")
            return self._remove(tree)
        if self._branch is None or self._branch.push(commit):
            for note in merge.land():
                self._note(note)
            self._merged(tree)
        return None

    def _set_up_again(self, tree: WorkTree) -> bool:
        if self.signals.received or not self.options.setup:
            return False
        return not self._preparation.run(self.setup, tree, self.name)

    def _merged(self, tree: WorkTree) -> None:
        record = tree.record
        self.run.completed += [each for each in record.completed if each not in self.run.completed]
        self._refused.clear()  # they were about other code
        self.progress(
            Notice("merged", f"{record.label}: merged as {record.merged[:7]}", record.label)
        )
        if record.has_leftovers:
            self._note(f"What {record.label} left uncommitted is in {record.saved}")
        elif record.saved:
            git.run(self.project.root, "update-ref", "-d", record.saved)
        self._remove(tree)

    def _redo(
        self, tree: WorkTree, reason: str, broken: BrokenError | None = None, *, is_free: bool
    ) -> None:
        """It costs no attempt where others' work came between: each such redo follows progress."""
        tries, saved = tree.tries, tree.record.saved
        tries.count, tries.redone = tries.count - is_free, tries.redone + 1
        tries.reason, tries.saved = reason, saved
        tries.broke = list(dict.fromkeys(tries.broke + (broken.labels if broken else [])))
        earlier = [f"The step was finished on older code. That work: git show {saved}"] * bool(
            saved
        )
        tries.details = redact.mask("\n".join(earlier + ([broken.output] if broken else [])))
        self.state.tries[tree.record.label] = tries
        self._note(f"{tree.record.label.capitalize()} was not merged: {reason}")
        self._remove(tree)

    # Stopping and recovery

    def _recover(self) -> None:
        processes.end_all(attempts.tree_marker(self.project), grace=GRACE)
        unjudged = {Path(each.folder): each for each in self.run.attempts if not each.outcome}
        for tree in worktrees.left_over(self.project, self.name):
            if attempt := unjudged.get(tree.project.root):
                self._finish(tree, attempt, self._judge_again(tree, attempt))
            elif tree.record.work:
                tree.unlock()
                self._done.append(tree)
            else:
                self._remove(tree)
        super()._recover()

    def _end(self, outcome: str, reason: str) -> None:
        self.signals.received = self.signals.received or "the run ended"
        self._pool.shutdown()
        while self._sessions:
            self._despite_errors(self._collect)
        if self._done:
            labels = ", ".join(tree.record.label for tree in self._done)
            self.run.notes.append(f"Done, for the next run to merge: {labels}")
        if self._leases:
            leases, waiting = self._leases, [model.id_of(label) for label in self._busy()]
            self._despite_errors(self._commit_records)
            self._despite_errors(self._sync)
            self._despite_errors(lambda: leases.hold(waiting))
        super()._end(outcome, reason)

    def _despite_errors(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Stopped as stop:
            self.run.notes.append(stop.reason)
        except Exception as error:
            self.run.notes.append(f"As the run ended: {error}")
