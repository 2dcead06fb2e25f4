"""How a run waits out usage limits and outages, and the signals that wake or stop it."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from aa_ma.runner.notices import Notice, Progress
from aa_ma.runner.options import Options
from aa_ma.runner.supervision import Ending
from aa_ma.work.run_state import Attempt, Run

_BACKOFF = (10, 30, 120, 300, 900, 1800)  # seconds, where the service names no reset
_TICK = 0.2


class Stopped(Exception):
    def __init__(self, outcome: str, reason: str = "") -> None:
        self.outcome, self.reason = outcome, reason


class Signals:
    def __init__(self) -> None:
        self.received = ""  # why the run must stop
        self.woken = False

    def sleep(self, is_over: Callable[[], bool]) -> None:
        """By the wall clock, which goes on while a laptop is suspended."""
        while not (self.received or is_over()):
            time.sleep(_TICK)

    @contextmanager
    def caught(self) -> Iterator[None]:
        """A handler only sets a flag, so that no signal lands in the middle of a write."""

        def handle(number: int, frame: object) -> None:
            name = signal.Signals(number).name
            if name == "SIGUSR1":
                self.woken = True
            else:
                self.received = f"it got {name}"

        with ExitStack() as restore:
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"):
                number = getattr(signal, name, None)
                under_nohup = (
                    name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
                )
                if (
                    number
                    and not under_nohup
                    and threading.current_thread() is threading.main_thread()
                ):
                    restore.callback(signal.signal, number, signal.signal(number, handle))
            yield


class Rests:
    def __init__(self, run: Run, options: Options, progress: Progress, signals: Signals) -> None:
        self.run, self.options, self.progress, self.signals = run, options, progress, signals
        self._outages: dict[str, int] = {}  # in a row, by agent

    def plan(self, attempt: Attempt, ending: Ending) -> None:
        now, reserve = time.time(), self.options.reserve
        outages = self._outages.get(attempt.agent, 0)
        resets = [
            each.resets_at for each in ending.allowances if reserve and each.used >= 1 - reserve
        ]
        reason = f"less than the reserved {reserve:.0%} of the allowance is left"
        if ending.limit and ending.limit.resets_at and ending.limit.resets_at > now:
            resets, reason = [*resets, ending.limit.resets_at], ending.limit.reason
        elif ending.limit:
            pause = _BACKOFF[min(outages, len(_BACKOFF) - 1)]
            resets, reason = [*resets, now + pause], ending.limit.reason
        self._outages[attempt.agent] = outages + 1 if ending.limit else 0
        self.run.limited.pop(attempt.agent, None)
        if max(resets, default=0) > now:
            self.run.limited[attempt.agent] = max(resets) + 1
            self._hand_over_or_rest(attempt, reason)

    def _hand_over_or_rest(self, attempt: Attempt, reason: str) -> None:
        limited = self.run.limited
        other = self.options.roster.pick(attempt.role, limited).agent.name
        if limited.get(other, 0) > time.time():
            self.run.resting_until, self.run.reason = limited[other], reason
        else:
            text = f"{attempt.agent}: {reason}; {other} carries on"
            self.progress(Notice("limit", text, data={"resets_at": limited[attempt.agent]}))

    def take(self, seconds_left: float) -> None:
        until = self.run.resting_until
        when = time.strftime("%a %H:%M", time.localtime(until))
        too_long = until - time.time() > seconds_left
        plan = "which is past --max-time" if too_long else "when the run goes on"
        text = f"{self.run.reason} until {when}, {plan}"
        wake = f" (to try now: kill -USR1 {os.getpid()})" * (os.name == "posix" and not too_long)
        self.signals.woken = False
        self.progress(Notice("limit", text + wake, data={"resets_at": until}))
        if too_long:
            raise Stopped("limit", text)
        self.signals.sleep(lambda: self.signals.woken or time.time() >= until)
        self.run.resting_until, self.run.reason = 0, ""
