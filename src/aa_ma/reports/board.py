"""The board, for a terminal or a pipe."""

import os
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from aa_ma.reports.card import Card, Progress, Stage, by_state
from aa_ma.system.text import printable
from aa_ma.tasks import model

_BAR_WIDTH = 16
_PIPE_WIDTH = 2000  # a pipe gets whole lines
_WATCH_SECONDS = 2.0
_STATE_COLOURS = {"active": "cyan", "paused": "yellow", "completed": "green", "abandoned": "dim"}
_MARKS = {
    model.COMPLETE: ("✓", "green"),
    model.ACTIVE: ("▸", "cyan"),
    model.PENDING: ("·", "dim"),
    model.BLOCKED: ("✗", "red"),
    model.SKIPPED: ("–", "dim"),
    model.DEFERRED: ("–", "dim"),
}


def show(board: RenderableType) -> None:
    print(_as_text(_console(), board))


def watch(redraw: Callable[[], RenderableType]) -> None:
    """Until interrupted. A terminal is redrawn in place; a pipe gets each board that differs."""
    console = _console()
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


def _console() -> Console:
    """Rich's own reading of NO_COLOR keeps bold and dim; here it means no styles at all."""
    return Console(
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=None if sys.stdout.isatty() else _PIPE_WIDTH,
    )


def _as_text(console: Console, board: RenderableType) -> str:
    with console.capture() as capture:
        console.print(board)
    return "\n".join(map(str.rstrip, capture.get().splitlines()))


def draw(cards: list[Card], if_empty: str) -> RenderableType:
    blocks = [_waiting(cards)] if any(card.waits for card in cards) else []
    for state, group in by_state(cards).items():
        blocks.append([_line(f"{state.upper()} ({len(group)})", f"bold {_STATE_COLOURS[state]}")])
        for card in group:
            blocks[-1] += _task(card, _STATE_COLOURS[state])
    lines = [line for block in blocks for line in [*block, Text()]]
    return Group(*lines[:-1]) if lines else _line(if_empty)


def _line(text: str, style: str = "") -> Text:
    """Task text is never read as markup, and brings no escapes of its own."""
    return Text(printable(" ".join(text.split())), style, no_wrap=True, overflow="ellipsis")


def _row(*pieces: Text, indent: int = 2) -> Text:
    row = Text("  ", no_wrap=True, overflow="ellipsis").join(piece for piece in pieces if piece)
    row.pad_left(indent)
    return row


def _bar(progress: Progress | None, colour: str) -> Text:
    if progress is None:
        return _line("unreadable", "red")
    filled = progress.filled(_BAR_WIDTH)
    return Text.assemble(
        ("█" * filled, colour), ("░" * (_BAR_WIDTH - filled), "dim"), f" {progress}"
    )


def _waiting(cards: list[Card]) -> list[RenderableType]:
    waits = [(card.profile.name, wait) for card in cards for wait in card.waits]
    lines: list[RenderableType] = [_line(f"WAITING FOR A PERSON ({len(waits)})", "bold magenta")]
    for name, wait in waits:
        lines.append(_row(_line(wait.kind, "magenta"), _line(name, "bold"), _line(wait.what)))
        lines += [_row(_line(more, "dim"), indent=4) for more in (wait.why, wait.how) if more]
    return lines


def _task(card: Card, colour: str) -> Iterator[RenderableType]:
    row = card.profile
    about = _line(" · ".join(filter(None, [row.owner, row.branch, row.started])), "dim")
    yield _row(_line(row.name, "bold"), _bar(card.progress, colour), about)
    if row.summary:
        yield _row(_line(row.summary, "dim"), indent=4)
    if row.state == "active" and card.stages:
        yield Padding(_stages(card.stages), (0, 0, 0, 4), expand=False)
    if card.next:
        yield _row(_line("next", "cyan"), _line(card.next), indent=4)
    yield from (_row(_line(claim, "dim"), indent=4) for claim in card.claims)
    yield from (_row(_line(f"! {problem}", "red"), indent=4) for problem in card.problems)


def _stages(stages: list[Stage]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column()  # the title gives way on a narrow terminal
    for stage in stages:
        mark, colour = _MARKS.get(stage.status, ("?", "red"))
        title = _line(stage.title)
        if stage.gate == "HARD":
            title = _row(_line("HARD", "magenta"), title, indent=0)
        table.add_row(_line(f"{mark} {stage.id}", colour), _bar(stage.progress, colour), title)
    return table
