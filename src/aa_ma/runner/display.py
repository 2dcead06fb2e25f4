"""A run on a terminal: notices scroll past, above a live view of the steps and the agents."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from aa_ma.reports import board, card, run_summary
from aa_ma.reports.board import line, row
from aa_ma.runner import notices
from aa_ma.runner.notices import Notice
from aa_ma.system.text import printable
from aa_ma.tasks import model
from aa_ma.tasks.task import Task
from aa_ma.work.run_policy import Terms
from aa_ma.work.run_state import Attempt, Run

_FRAMES = Spinner("dots").frames
_PER_SECOND = 4
_MILESTONES, _OBSTACLES, _UPCOMING = 4, 3, 3  # rows at most
_STYLES = {"closed": "green", "waiting": "magenta", "blocked": "red", "limit": "yellow"}
_OUTCOME_STYLES = {"done": "green", "failed": "red", "blocked": "red", "error": "red"}


class Display:
    """A `Progress`. Anything but a terminal gets plain lines."""

    def __init__(self, stream: TextIO, task: Task, terms: Terms) -> None:
        self._console, self._plain = board.console_for(stream), notices.lines(stream)
        self._is_live = stream.isatty() and not self._console.is_dumb_terminal
        self._task, self._terms, self._roadmap = task, terms, task.roadmap
        self._run, self._began = Run(), time.time()
        self._doing: dict[str, str] = {}  # by label
        self._latest = ""  # activity, which is the runner's own while no agent works

    def __call__(self, notice: Notice) -> None:
        if not self._is_live:
            self._plain(notice)
        elif notice.kind == "activity":
            self._latest = self._doing[notice.label] = notice.text
        elif notice.kind != "ended":
            self._latest = ""
            if notice.kind == "started":
                self._doing.pop(notice.label, None)
            self._roadmap = self._task.reload().roadmap
            self._print(notice)

    @contextmanager
    def following(self, run: Run) -> Iterator[None]:
        """`run` is the runner's own, and is only read."""
        self._run = run
        if not self._is_live:
            yield
            return
        live = Live(
            console=self._console,
            get_renderable=self._view,
            refresh_per_second=_PER_SECOND,
            transient=True,
        )
        live.start()
        self._console.show_cursor()  # or `kill -9` would leave it hidden
        try:
            yield
        finally:
            with suppress(OSError):  # the terminal may be gone
                live.stop()

    def _print(self, notice: Notice) -> None:
        style = _STYLES.get(notice.kind, "")
        if notice.kind == "attempted":
            judged = [a for a in self._run.attempts if a.label == notice.label and a.outcome]
            style = _OUTCOME_STYLES.get(judged[-1].outcome, "yellow") if judged else ""
        text = Text.assemble((time.strftime("%H:%M:%S "), "dim"), (printable(notice.text), style))
        with suppress(OSError):
            self._console.print(text, soft_wrap=True)  # so that a command can be copied whole

    def _view(self) -> RenderableType:
        """On a short terminal the agents come first, and then take a line each."""
        working = [each for each in self._run.attempts if not each.outcome]
        room = self._console.height - 4
        is_roomy = 2 * len(working) <= room
        agents = [text for each in working for text in self._agent(each, is_roomy)]
        agents = agents or [self._idle()]
        room = max(room - len(agents), 0)
        stages = self._stages()[:room]
        rest = [*self._obstacles(), *self._upcoming(working)][: room - len(stages)]
        milestones = Padding(board.stages(stages), (0, 0, 0, 2), expand=False)
        return Group(Text(), self._totals(), *[milestones] * bool(stages), *agents, *rest)

    def _totals(self) -> Text:
        run, terms = self._run, self._terms
        steps = board.bar(card.Progress.of(self._roadmap.steps), "cyan")
        spent = f"{_clock(time.time() - self._began)} of {run_summary.duration(terms.max_seconds)}"
        is_priced = any(each.cost is not None for each in run.attempts)
        cost = f"${run.cost:.2f} of ${terms.max_cost:.2f}" if is_priced else ""
        return row(line(self._task.name, "bold"), steps, line(spent), line(cost), indent=0)

    def _stages(self) -> list[card.Stage]:
        """From the last finished milestone before the work in hand."""
        milestones = self._roadmap.milestones
        busy = {each.label for each in self._run.attempts if not each.outcome}
        in_hand = (n for n, m in enumerate(milestones) if busy & {s.label for s in m.steps})
        first_open = next((n for n, m in enumerate(milestones) if not m.finished), len(milestones))
        start = max(min(next(in_hand, first_open) - 1, len(milestones) - _MILESTONES), 0)
        return list(map(card.stage, milestones[start : start + _MILESTONES]))

    def _agent(self, attempt: Attempt, is_roomy: bool) -> list[Text]:
        title = next((i.title for i in self._roadmap.items() if i.label == attempt.label), "")
        again = f"attempt {attempt.number} of {self._terms.attempts}" * (attempt.number > 1)
        about = [_clock(time.time() - attempt.started), again, attempt.model]
        name = line(f"{_spinner()} {run_summary.name(attempt)}", "bold cyan")
        facts = line(" · ".join(filter(None, about)), "cyan")
        doing = line(self._doing.get(attempt.label, "…"), "dim")
        if is_roomy:
            return [row(name, facts, line(title)), row(doing, indent=6)]
        return [row(name, facts, doing)]

    def _idle(self) -> Text:
        run = self._run
        if (left := run.resting_until - time.time()) > 0:
            return row(line(f"{_spinner()} {_clock(left)} to wait: {run.reason}", "yellow"))
        return row(line(f"{_spinner()} {self._latest or 'No agent is at work'}", "dim"))

    def _obstacles(self) -> Iterator[Text]:
        obstacles = self._run.obstacles
        for each in obstacles[:_OBSTACLES]:
            mark = "? waits" if each.kind == "waiting" else "✗ blocked"
            yield row(line(f"{mark}: {each.label}", _STYLES[each.kind]), line(each.command))
        if obstacles[_OBSTACLES:]:
            yield row(line(f"… and {len(obstacles) - _OBSTACLES} more", "magenta"))

    def _upcoming(self, working: list[Attempt]) -> list[Text]:
        shown = {each.label for each in working} | {each.label for each in self._run.obstacles}
        pending = (s for s in self._roadmap.steps if not s.finished and s.status != model.BLOCKED)
        later = [step for step in pending if step.label not in shown][:_UPCOMING]
        return [row(line(f"· {step.label}", "dim"), line(step.title, "dim")) for step in later]


def _spinner() -> str:
    return str(_FRAMES[int(time.time() * _PER_SECOND) % len(_FRAMES)])


def _clock(seconds: float) -> str:
    minutes, second = divmod(max(int(seconds), 0), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
