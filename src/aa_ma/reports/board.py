"""The board, for a terminal or a pipe."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from aa_ma.reports.card import Card, Progress, Stage, by_state
from aa_ma.reports.run_summary import Line, on_one_screen
from aa_ma.system.text import printable
from aa_ma.tasks import model

_BAR_WIDTH = 16
_PIPE_WIDTH = 2000  # a pipe gets whole lines
_WATCH_SECONDS = 2.0
_STATE_COLOURS = {"active": "cyan", "paused": "yellow", "completed": "green", "abandoned": "dim"}
_TONE_STYLES = {"waiting": "magenta", "blocked": "red", "tests": "yellow", "logs": "dim"}
_MARKS = {
    model.COMPLETE: ("✓", "green"),
    model.ACTIVE: ("▸", "cyan"),
    model.PENDING: ("·", "dim"),
    model.BLOCKED: ("✗", "red"),
    model.SKIPPED: ("–", "dim"),
    model.DEFERRED: ("–", "dim"),
}


def show(board: RenderableType) -> None:
    print(_as_text(console_for(sys.stdout), board))


def watch(redraw: Callable[[], RenderableType]) -> None:
    """Until interrupted. A terminal is redrawn in place; a pipe gets each board that differs."""
    console = console_for(sys.stdout)
    if console.is_terminal and not console.is_dumb_terminal:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            for board in _boards(redraw):
                live.update(board, refresh=True)
    else:
        shown = ""
        for board in _boards(redraw):
            if (text := _as_text(console, board)) != shown:
                print(shown := text, end="\n\n", flush=True)


def _boards(redraw: Callable[[], RenderableType]) -> Iterator[RenderableType]:
    while True:
        start = time.monotonic()
        yield redraw()
        time.sleep(max(_WATCH_SECONDS, 4 * (time.monotonic() - start)))  # leave the CPU to the work


def console_for(stream: TextIO) -> Console:
    """Rich's own reading of NO_COLOR keeps bold and dim; here it means no styles at all."""
    return Console(
        file=stream,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=None if stream.isatty() else _PIPE_WIDTH,
    )


def _as_text(console: Console, board: RenderableType) -> str:
    with console.capture() as capture:
        console.print(board)
    return "\n".join(map(str.rstrip, capture.get().splitlines()))


def draw(cards: list[Card], if_empty: str) -> RenderableType:
    blocks = [_waiting(cards)] if any(card.waits for card in cards) else []
    for state, group in by_state(cards).items():
        blocks.append([line(f"{state.upper()} ({len(group)})", f"bold {_STATE_COLOURS[state]}")])
        for card in group:
            blocks[-1] += _task(card, _STATE_COLOURS[state])
    lines = [each for block in blocks for each in [*block, Text()]]
    return Group(*lines[:-1]) if lines else line(if_empty)


def line(text: str, style: str = "") -> Text:
    """Task text is never read as markup, and brings no escapes of its own."""
    return Text(printable(" ".join(text.split())), style, no_wrap=True, overflow="ellipsis")


def row(*pieces: Text, indent: int = 2) -> Text:
    joined = Text("  ", no_wrap=True, overflow="ellipsis").join(piece for piece in pieces if piece)
    joined.pad_left(indent)
    return joined


def bar(progress: Progress | None, colour: str) -> Text:
    if progress is None:
        return line("unreadable", "red")
    filled = progress.filled(_BAR_WIDTH)
    return Text.assemble(
        ("█" * filled, colour), ("░" * (_BAR_WIDTH - filled), "dim"), f" {progress}"
    )


def _waiting(cards: list[Card]) -> list[RenderableType]:
    waits = [(card.profile.name, wait) for card in cards for wait in card.waits]
    lines: list[RenderableType] = [line(f"WAITING FOR A PERSON ({len(waits)})", "bold magenta")]
    for name, wait in waits:
        lines.append(row(line(wait.kind, "magenta"), line(name, "bold"), line(wait.what)))
        lines += [row(line(more, "dim"), indent=4) for more in (wait.why, wait.how) if more]
    return lines


def _task(card: Card, colour: str) -> Iterator[RenderableType]:
    task = card.profile
    about = line(" · ".join(filter(None, [task.owner, task.branch, task.started])), "dim")
    yield row(line(task.name, "bold"), bar(card.progress, colour), about)
    if task.summary:
        yield row(line(task.summary, "dim"), indent=4)
    if task.state == "active" and card.stages:
        yield Padding(stages(card.stages), (0, 0, 0, 4), expand=False)
    if card.next:
        yield row(line("next", "cyan"), line(card.next), indent=4)
    if card.spent.attempts:
        yield row(line("agents", "cyan"), line(str(card.spent)), indent=4)
    if card.last_run and task.state != "completed":
        yield from _last_run(card.last_run)
    yield from (row(line(claim, "dim"), indent=4) for claim in card.claims)
    yield from (row(line(f"! {problem}", "red"), indent=4) for problem in card.problems)


def _last_run(summary: list[Line]) -> Iterator[RenderableType]:
    """Wrapped, not cut: a reason or a command is of no use in part."""
    first, *others = on_one_screen(summary)
    texts = [Text.assemble(("last run  ", "cyan"), printable(first.text))]
    for each in others:
        texts.append(Text(printable(each.text), _TONE_STYLES.get(each.tone, "")))
        texts += [Text(printable(f"  Then: {each.command}"))] if each.command else []
    yield Padding(texts[0], (0, 0, 0, 4), expand=False)
    yield from (Padding(text, (0, 0, 0, 6), expand=False) for text in texts[1:])


def stages(milestones: list[Stage]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column()  # the title gives way on a narrow terminal
    for stage in milestones:
        mark, colour = _MARKS.get(stage.status, ("?", "red"))
        title = line(stage.title)
        if stage.gate == "HARD":
            title = row(line("HARD", "magenta"), title, indent=0)
        table.add_row(line(f"{mark} {stage.id}", colour), bar(stage.progress, colour), title)
    return table
