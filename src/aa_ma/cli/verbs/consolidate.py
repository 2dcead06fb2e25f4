"""Turn the journal into notes. With no option, it calls your model command."""

import os
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import memory_options, options, output
from aa_ma.memory import storage
from aa_ma.memory.api import Memory
from aa_ma.memory.journal import capture
from aa_ma.system import user_folders
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "remember"
_SCHEDULERS = ("cron", "systemd", "launchd")
_XDG = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR")


def configure(parser: ArgumentParser) -> None:
    either = memory_options.proposal(parser)
    either.add_argument("--schedule", choices=_SCHEDULERS, help="print a snippet for that timer")
    parser.add_argument(
        "--task", metavar="NAME", help="capture this task, and take only its entries"
    )
    options.limit(parser, "entries", 50)
    options.dry_run(parser, "show what the proposal would do")


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory.learning import consolidation

    task = find.select(project, args.task) if args.task else None
    if task and not (args.schedule or args.file):
        capture.whole_task(task)
    if args.schedule:
        output.say(snippet(project, args.schedule))
    elif args.prompt:
        output.say(consolidation.session_prompt(project, args.limit, task).rstrip())
    elif args.file:
        output.say(*Memory(project.root).consolidate(args.file, dry_run=args.dry_run))
    else:
        for line in consolidation.headless(project, args.limit, task, dry_run=args.dry_run):
            output.say(line)


def _program(plugin: Path) -> str:
    """The shell command for aa-ma. Each plugin update has a new folder, so it finds the newest."""
    launcher = plugin / "bin" / "aa-ma"
    if not launcher.is_file():
        return shlex.join([sys.executable, "-I", "-m", "aa_ma"])
    if plugin.parts[-5:-3] == ("plugins", "cache"):  # then marketplace, plugin and version
        return f'"$(ls -t {shlex.quote(str(plugin.parent))}/*/bin/aa-ma | head -n 1)"'
    return shlex.quote(str(launcher))


def snippet(project: Project, kind: str) -> str:
    """A scheduler has a bare environment, so the snippet sets PATH and the user folders."""
    from aa_ma.system import templates

    tools = filter(None, map(shutil.which, ("claude", "git", "python3")))
    folders = [*(str(Path(tool).parent) for tool in tools), "/usr/local/bin", "/usr/bin", "/bin"]
    settings = [f"PATH={':'.join(dict.fromkeys(folders))}"]
    settings += [f"{name}={os.environ[name]}" for name in _XDG if os.environ.get(name)]
    call = f"env {shlex.join(settings)} {_program(templates.folder().parent)} consolidate"
    state = shlex.quote(str(user_folders.state_folder()))
    line = f"cd {shlex.quote(str(project.root))} && {call}"
    return templates.render(
        "memory-schedule.j2",
        kind=kind,
        name=f"aa-ma-{storage.state_folders(project)[1].name}",
        line=line,
        logged=f"mkdir -p {state} && ({line}) >> {state}/consolidate.log 2>&1",
    ).rstrip()
