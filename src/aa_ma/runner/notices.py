"""All that a run tells the user goes out as notices: to the screen, and to `--notify`."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from aa_ma.system import processes, redact
from aa_ma.system.text import printable, shorten

_NOTIFIED = ("waiting", "blocked", "limit", "ended")
_NOTIFY_SECONDS = 30


class Notice(NamedTuple):
    # started, activity and attempted (an attempt's life), merged, closed, note, or one of _NOTIFIED
    kind: str
    text: str
    label: str = ""  # of the step or milestone
    data: Mapping[str, object] = {}


# It may be called from several threads.
Progress = Callable[[Notice], None]


def lines(stream: TextIO) -> Progress:
    """A line for each notice, except an agent's activity, which is in its log."""

    def show(notice: Notice) -> None:
        if notice.kind not in ("activity", "ended"):
            with suppress(OSError):  # the terminal may be gone
                stream.write(f"{time.strftime('%H:%M:%S')} {printable(notice.text)}\n")
                stream.flush()

    return show


def notifying(command: str, task_name: str, folder: Path, progress: Progress) -> Progress:
    """`progress`, and the user's command where somebody should know. Its failure stops nothing."""

    def send(notice: Notice) -> None:
        progress(notice)
        if notice.kind not in _NOTIFIED:
            return
        event = {"version": 1, "event": notice.kind, "task": task_name, "message": notice.text}
        given = json.dumps(event | dict(notice.data)).encode() + b"\n"
        ran = processes.run(command, folder, _NOTIFY_SECONDS, stdin=given)
        if ran.exit_code != 0:
            how = "timed out" if ran.exit_code is None else f"exited {ran.exit_code}"
            said = shorten(redact.mask(ran.stderr), 200)
            progress(Notice("note", f"The notify command {how}. {said}".strip()))

    return send
