"""The run: it asks the policy what to do, does it, and keeps the state on disk true throughout."""

import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from aa_ma.memory.learning import consolidation
from aa_ma.planning import code_review
from aa_ma.reports import run_summary
from aa_ma.runner import attempts, edits, records
from aa_ma.runner.attempts import Job, Result, Setup
from aa_ma.runner.edits import Edits
from aa_ma.runner.notices import Notice, Progress
from aa_ma.runner.options import Options, model_for
from aa_ma.runner.supervision import GRACE
from aa_ma.runner.waiting import Rests, Signals, Stopped
from aa_ma.system import commits, digests, liveness, lock, processes, redact, transaction
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find, model
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, rollback, run_commits, run_policy, run_state, steps
from aa_ma.work.run_policy import Decision, Move, Tally
from aa_ma.work.run_state import Attempt, Obstacle, Run, Tries

_REPAIRABLE = ("check_failed", "regression", "not_proved", "tests_changed", "on_hold")


@contextmanager
def exclusive(task: Task) -> Iterator[None]:
    """One run for a task, and one in a work tree. The system frees the locks of a killed one."""
    places = {
        f"task {task.name}": run_state.folder(task.project, task.name),
        "this work tree": run_state.tree_folder(task.project),
    }
    with ExitStack() as held:
        for name, folder in places.items():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                held.enter_context(lock.exclusive(folder / "lock", timeout=2))
            except lock.BusyError:
                cause = f"another `aa-ma run` is at work on {name}"
                raise AaMaError(cause, "let it finish, or stop it with Ctrl-C", "locked") from None
        yield


class Runner:
    """Use it inside `exclusive`."""

    def __init__(self, task: Task, options: Options, progress: Progress, payer: str) -> None:
        self.project, self.name, self.options = task.project, task.name, options
        self.progress, self.terms = progress, options.terms
        self.state = run_state.load(self.project, self.name)
        if self.state.run.outcome or not self.state.run.started:
            unjudged = [each for each in self.state.run.attempts if not each.outcome]
            self.state.run = Run(started=time.time(), attempts=unjudged)
        self.run = self.state.run
        self.run.process, self.run.payer = liveness.identity(os.getpid()), payer
        self._began = time.time()
        self.signals = Signals()
        self.rests = Rests(self.run, options, progress, self.signals)
        self._is_astray = False  # HEAD is where the run must record nothing
        self._refused: dict[tuple[str, str], Obstacle] = {}
        self._told: set[tuple[str, str]] = set()
        self.setup = Setup(
            attempts.environment(self.project),
            progress,
            lambda: bool(self.signals.received),
            options.rules,
            options.bypass,
            options.overage,
        )

    def go(self) -> Run:
        with self.signals.caught():
            try:
                self._recover()
                if not self.run.attempts:
                    records.secure(self._active_task(), self.terms)
                while True:
                    self._turn()
            except Stopped as stop:
                self._end(stop.outcome, stop.reason)
            except (AaMaError, OSError) as error:
                said = from_os_error(error) if isinstance(error, OSError) else error
                if self.signals.received:  # Ctrl-C reaches our own git commands too
                    self._end("interrupted", self.signals.received)
                else:
                    self._end("failed", str(records.for_a_run(said)))
            except Exception as error:
                self._end("failed", f"internal error: {error!r}")
                raise
        return self.run

    def _turn(self) -> None:
        stamp, task = self._stamp(), self._active_task()
        decision = self._decide(task)
        if decision.moves:
            self._do(task, decision.moves[0])
        else:
            self._wait_or_stop(decision, stamp)

    def _active_task(self) -> Task:
        task = self._task()
        if self.signals.received:
            raise Stopped("interrupted", self.signals.received)
        if task.state == "completed":
            raise Stopped("finished")
        if task.state != "active":
            raise Stopped("interrupted", f"the task is {task.state}")
        return task

    def _do(self, task: Task, move: Move) -> None:
        if move.kind == "give up":
            self._give_up(task, move)
        elif move.kind == "close" and isinstance(move.item, Milestone):
            self._close(task, move, move.item)
        elif self.run.resting_until > time.time():
            self.rests.take(self._seconds_left())
        else:
            commits.require_ready(self.project)  # the last agent may have left a merge half done
            job = self._count(task, move, self.project.root)
            self._settle(task, job.attempt, attempts.run(self.setup, task, job))

    def _task(self) -> Task:
        transaction.recover(self.project)
        return find.select(self.project, self.name)

    def _save(self) -> None:
        run_state.save(self.project, self.name, self.state)

    def _note(self, text: str) -> None:
        self.run.notes.append(text)
        self.progress(Notice("note", text))

    def _seconds_left(self) -> float:
        return self._began + self.terms.max_seconds - time.time()

    def _decide(self, task: Task) -> Decision:
        self._reset_unblocked(task)
        tally = Tally(self.state.tries, self._refused, self.run.cost, time.time() - self._began)
        decision = run_policy.decide(task, self.terms, tally._replace(tokens=self.run.unpriced))
        self.run.obstacles = decision.obstacles
        for each in decision.obstacles:
            if (each.label, each.reason) not in self._told:
                self._told.add((each.label, each.reason))
                data = {"id": each.id, "command": each.command}
                self.progress(Notice(each.kind, run_summary.obstacle(each), each.label, data))
        return decision

    def _reset_unblocked(self, task: Task) -> None:
        """Only a person can unblock a step, so that is what gives it its attempts back."""
        for step in task.require_sound().steps:
            if tries := self.state.tries.get(step.label):
                if step.status == model.BLOCKED:
                    tries.blocked = True
                elif step.finished:
                    del self.state.tries[step.label]
                elif tries.blocked:
                    self.state.tries[step.label] = Tries(reason=tries.reason, details=tries.details)

    # Attempts

    def _count(self, task: Task, move: Move, folder: Path) -> Job:
        """Put an attempt on disk. It counts from here on, whatever happens to the runner."""
        tries = self.state.tries.setdefault(run_state.key(move.kind, move.item.label), Tries())
        tries.count += 1
        marker, logs = digests.random_id(), run_state.folder(self.project, self.name) / "logs"
        member = self.options.roster.pick(move.kind, self.run.limited)
        attempt = Attempt(
            marker=marker,
            role=move.kind,
            label=move.item.label,
            number=tries.count,
            folder=str(folder),
            log=str(logs / f"{move.item.id}-{move.kind}-{tries.count}-{marker}.log"),
            agent=member.agent.name,
            model=self.options.roster.model(member, model_for(self.options, task, move.item)),
            session=str(uuid.uuid4()),
            started=time.time(),
        )
        self.run.attempts.append(attempt)
        self._save()
        again = f" (attempt {tries.count} of {self.terms.attempts})" * (tries.count > 1)
        text = f"{run_summary.name(attempt)}: {shorten(move.item.title, 100)}{again}"
        self.progress(Notice("started", text, attempt.label))
        seconds = min(self.options.step_seconds, self._seconds_left())
        budget = max(self.terms.max_cost - self.run.cost, 0.0001)
        setback = f"{tries.reason}\n{tries.details}".strip()
        return Job(attempt, member.agent, seconds, budget, setback)

    def _settle(self, task: Task, attempt: Attempt, result: Result) -> None:
        """Until its outcome is saved, the next run would judge the attempt again."""
        ending, key = result.ending, run_state.key(attempt.role, attempt.label)
        if result.outcome == "failed" and ending.cut == "timeout" and self._seconds_left() <= 0:
            result.outcome, result.reason = "limit", "the run reached --max-time"
        attempt.outcome, attempt.reason = result.outcome, result.reason
        attempt.seconds, (attempt.cost, attempt.tokens) = ending.seconds, ending.usage
        self.run.completed += [id_ for id_ in result.completed if id_ not in self.run.completed]
        tries = self.state.tries.setdefault(key, Tries())
        if result.outcome == "done":
            del self.state.tries[key]
            self._refused.clear()  # they were about other code
        elif result.outcome in ("failed", "blocked"):
            _count_failure(tries, result)
        else:
            tries.count -= 1
            tries.reason = tries.reason or f"it was cut short: {result.reason}"
        self.rests.plan(attempt, ending)
        self.progress(Notice("attempted", run_summary.attempt(attempt), attempt.label))
        for note in result.notes:
            self._note(note)
        if result.outcome == "blocked" and (saved := self._shelve(task, attempt.label)):
            self._note(f"The unfinished work of {attempt.label} is in {saved}")
        if result.way_back and attempt.folder == str(self.project.root):
            self._is_astray = True
            result.reason += f"; to go back: {result.way_back}"
        else:
            records.log_event(task, attempt)
        self._save()
        if result.outcome == "error":
            raise Stopped("failed", result.reason)

    def _recover(self) -> None:
        """End what a killed run left running, then judge its attempts."""
        processes.end_all(attempts.tree_marker(self.project), grace=GRACE)
        for attempt in [each for each in self.run.attempts if not each.outcome]:
            task = find.task_named(Project(Path(attempt.folder)), self.name)
            if task and not task.archived:
                self._settle(task, attempt, attempts.recover(self.setup, task, attempt))
            else:
                processes.end_all(attempt.marker, grace=GRACE)
                attempt.outcome, attempt.reason = "failed", "its work folder is gone"
        self._save()

    def _shelve(self, task: Task, label: str) -> str:
        tree = Edits(task.project)
        tree.uncommit(label, run_commits.action(task.name, label))
        return tree.shelve(label, edits.ref_for(task.name, model.id_of(label)))

    def _give_up(self, task: Task, move: Move) -> None:
        tries = self.state.tries[move.item.label]
        if saved := self._shelve(task, move.item.label):
            tries.details = f"Its work was cleared away, and is in {saved}.\n{tries.details}"
        reason = f"{run_summary.counted(tries.count, 'attempt')} failed: {tries.reason}"
        reason += f". To allow that: {', '.join(tries.rules)}" if tries.rules else ""
        reason += f". The unfinished work is in {saved}" if saved else ""
        steps.block(task, move.item.id, reason)
        tries.blocked = True
        self._save()

    # Milestones

    def _close(self, task: Task, move: Move, milestone: Milestone) -> None:
        self.progress(Notice("activity", f"Checking {milestone.label}", milestone.label))
        ending = attempts.call(self.setup, task, "close", milestone.id, "--unattended", "--json")
        said, key = attempts.reply(ending), (move.action.kind, milestone.label)
        if ending.exit_code == 0:
            self.run.closed.append(milestone.id)
            self.state.tries.pop(run_state.key("repair", milestone.label), None)
            self._save()
            self.progress(Notice("closed", f"{milestone.label}: closed", milestone.label))
        elif self.signals.received:
            return
        elif said.get("code") == "needs_approval":
            approve = run_policy.command(task, f"approve {milestone.id}")
            reason = f"HARD gate, and {move.action.reason}"
            if failed := self.state.tries.get(run_state.key("review", milestone.label)):
                reason += f"; its code was not reviewed: {failed.reason}"
            self._refused[key] = Obstacle("waiting", milestone.label, reason, approve)
        elif said.get("code") not in _REPAIRABLE:
            raise AaMaError(str(said.get("error")), said.get("fix", ""))
        elif not self._repair(task.reload(), milestone, said["code"], said["error"]):
            close = run_policy.command(task, f"close {milestone.id}")
            reason = shorten(said["error"], 400)
            self._refused[key] = Obstacle("blocked", milestone.label, reason, close)

    def _repair(self, task: Task, milestone: Milestone, code: str, refusal: str) -> bool:
        """Reopen a step for one more attempt, so that a repair too is checked and committed."""
        repairs = self.state.tries.setdefault(run_state.key("repair", milestone.label), Tries())
        signature = digests.of_values(code, Edits(self.project).digest())
        done = [s for s in milestone.steps if s.status == model.COMPLETE and s.mode == "AFK"]
        if not done or repairs.signature == signature or run_policy.is_spent(repairs, self.terms):
            return False
        named = [step for step in done if re.search(rf"{re.escape(step.label)}(?!\.?\w)", refusal)]
        step, reason = (named or done)[-1], f"{milestone.label} cannot be closed"
        repairs.count, repairs.signature = repairs.count + 1, signature
        if run_policy.is_faulted(task, milestone):
            refusal = code_review.summary(task, milestone).rpartition("\n")[0]
        details = f"This step was finished, and is open again so that you mend this:\n{refusal}"
        rollback.reopen(task, f"step-{step.id}", f"{reason}: {shorten(refusal, 200)}", commit=None)
        self.state.tries[step.label] = Tries(most=1, reason=reason, details=details[:4000])
        self._save()
        self._note(f"{step.label.capitalize()} was reopened for a repair: {shorten(refusal, 200)}")
        return True

    def _distil(self, task: Task) -> None:
        """One attempt, whose failure leaves the lessons in the journal and the run finished."""
        milestones, later = task.roadmap.milestones, f"`aa-ma consolidate --task {task.name}`"
        was_tried = any(each.role == run_state.LESSONS for each in self.run.attempts)
        if was_tried or not self.run.closed or not all(each.finished for each in milestones):
            return
        try:
            if not consolidation.is_worth_distilling(task):
                return
            is_capped = self.run.cost >= self.terms.max_cost or self._seconds_left() <= 0
            is_capped |= self.run.unpriced >= self.terms.max_tokens
            if is_capped or self.run.resting_until > time.time():
                return self._note(f"A cap or limit left the lessons undistilled: {later}")
            move = Move(run_state.LESSONS, milestones[-1], next_action.of(task))
            job = self._count(task, move, self.project.root)
            with suppress(Stopped):
                self._settle(task, job.attempt, attempts.run(self.setup, task, job))
            again = "" if job.attempt.outcome == "done" else f". To try again: {later}"
            self.run.notes.append(f"Then {run_summary.attempt(job.attempt)}{again}")
        except AaMaError as error:
            self._note(f"The lessons were not distilled: {error.cause}")

    # Waiting

    def _wait_or_stop(self, decision: Decision, stamp: object) -> None:
        if decision.outcome == "finished":
            self._distil(self._task())
        if decision.outcome == "limit":
            self.progress(Notice("limit", f"No more agents start: {decision.reason}"))
        is_asked = any(each.kind == "waiting" for each in decision.obstacles)
        stays = self.options.wait and is_asked and decision.outcome != "limit"
        if not stays or self._seconds_left() <= 0:
            raise Stopped(decision.outcome, decision.reason)
        self._save()
        self.signals.sleep(lambda: self._stamp() != stamp or self._seconds_left() <= 0)

    def _stamp(self) -> object:
        """Changes when somebody answers, approves or unblocks, and every minute for claims."""
        with suppress(OSError):
            paths = sorted((self.project.active / self.name).iterdir())
            return time.time() // 60, [(path, path.stat().st_mtime_ns) for path in paths]
        return None

    def _end(self, outcome: str, reason: str) -> None:
        try:
            if all(each.outcome for each in self.run.attempts):  # or the next run judges it
                Edits(self.project).drop_copies()
            self._commit_records()
            self.run.notes += records.loose_ends(self.project, self.name, self.run)
        except (AaMaError, OSError) as error:
            cause = shorten(error.cause if isinstance(error, AaMaError) else str(error), 200)
            self.run.notes.append(f"The run's last records are not committed: {cause}")
        self.run.outcome, self.run.reason = outcome, redact.mask(reason)
        self.run.ended, self.run.resting_until = time.time(), 0
        self._save()
        data = run_summary.as_json(self.run)
        self.progress(Notice("ended", run_summary.headline(self.name, self.run), data=data))

    def _commit_records(self) -> None:
        if self._is_astray:
            return
        task = self._task()
        if task.state == "active" and (self.run.attempts or self._refused):
            records.commit(task, f"Record the run of {task.name}")


def _count_failure(tries: Tries, result: Result) -> None:
    """A failed check on the same code is not worth a third agent; a silent failure, a fourth."""
    is_repeat = result.signature == tries.signature and result.ending.cut != "lost"
    tries.repeats = tries.repeats + 1 if is_repeat else 1
    tries.reason, tries.details, tries.signature = result.reason, result.details, result.signature
    tries.rules = list(dict.fromkeys(denial.rule for denial in result.ending.denials))
    is_stuck = tries.repeats >= (2 if result.was_refused else 3)
    tries.reason += "; the same failure on the same code as before" * is_stuck
    tries.hopeless = result.is_hopeless or is_stuck
