"""The effect of one simple command on the simulated shell state."""

import os
import re
from pathlib import Path

from aa_ma.commits import programs
from aa_ma.commits.programs import GitCall, Message
from aa_ma.commits.state import Commit, Result, State
from aa_ma.commits.syntax import UNKNOWN, resolve

WAIVER = "AA_MA_HOOKS_DISABLE"
_GIT_READERS = ("add", "status", "diff", "log", "show", "rev-parse", "config", "ls-files", "push")
_TASK_VERBS = ("new", "import", "pause", "resume", "abandon", "archive")


def call(shell: State, argv: list[str], prefix: dict[str, str], stdin: str) -> Result:
    """`prefix` holds the assignments written before the command."""
    if not argv:
        return Result(None, "")
    name, arguments = programs.program_name(argv[0]), argv[1:]
    if argv[0] in shell.functions or name == "eval":
        return _inline(shell, argv, prefix, stdin)
    if wrapped := programs.unwrap(argv):
        return _wrapped(shell, *wrapped, prefix, stdin)
    if name == "git":
        return _git(shell, arguments, shell.environment() | prefix, stdin)
    if name in programs.SHELLS:
        return _child_shell(shell, name, arguments, prefix, stdin)
    if result := _builtin(shell, name, arguments) or _printer(shell, name, arguments, stdin):
        return result
    if name not in programs.READERS:
        shell.shared.disk.invalidate(argv)
        shell.shared.history_changed = True
        shell.shared.tasks_changed |= name == "aa-ma" and argv[1:2] in ([v] for v in _TASK_VERBS)
    return Result()


def _inline(shell: State, argv: list[str], prefix: dict[str, str], stdin: str) -> Result:
    """A function or `eval`: it runs in this shell, or in a copy if it has assignments."""
    if prefix:
        shell = shell.fork()
        shell.variables |= prefix
        shell.exported |= prefix.keys()
    if argv[0] not in shell.functions:
        return shell.script(" ".join(argv[1:]), stdin)
    outer, shell.arguments = shell.arguments, argv[1:]
    result = shell.run(shell.functions[argv[0]], stdin)
    shell.arguments, shell.ended = outer, False
    return result


def _wrapped(
    shell: State, options: dict[str, str], command: list[str], prefix: dict[str, str], stdin: str
) -> Result:
    while command and (assignment := re.fullmatch(r"(?s)(\w+)=(.*)", command[0])):
        prefix, command = prefix | {assignment[1]: assignment[2]}, command[1:]
    if folder := options.get("-C") or options.get("--chdir") or options.get("-D"):
        shell = shell.fork()
        if shell.change_folder(folder) is False:
            return Result(False, "")
    return call(shell, command, prefix, stdin)


def _child_shell(
    shell: State, name: str, arguments: list[str], prefix: dict[str, str], stdin: str
) -> Result:
    letters, operands = programs.shell_arguments(arguments)
    if "n" in letters:
        return Result(None, "")
    inner = shell.fork()
    inner.variables = shell.environment() | prefix
    inner.exported, inner.functions, inner.is_bash = set(inner.variables), {}, name == "bash"
    if "c" in letters:
        script, inner.arguments = "".join(operands[:1]), operands[2:]
    elif operands and "s" not in letters:
        script, inner.arguments = shell.read(operands[0], stdin), operands[1:]
    else:
        script, inner.arguments, stdin = stdin, operands, ""
    return inner.script(script, stdin)


def _builtin(shell: State, name: str, arguments: list[str]) -> Result | None:
    operands = [word for word in arguments if word == "-" or not word.startswith("-")]
    match name:
        case "true" | ":" | "false":
            return Result(name != "false", "")
        case "exit" | "return":
            shell.ended = True
        case "cd" | "pushd":
            shell.pushed += [shell.folder] if name == "pushd" else []
            return Result(shell.change_folder((operands or [shell.variable("HOME")])[0]), "")
        case "popd":
            shell.change_folder(shell.pushed.pop() if shell.pushed else UNKNOWN)
        case "mkdir":
            for path in map(shell.path, operands):
                shell.shared.disk.folders |= {path, *map(str, Path(path).parents)}
        case "read" | "mapfile" | "readarray" | "getopts":
            shell.variables |= dict.fromkeys(operands, UNKNOWN)
        case "printf" if arguments[:1] == ["-v"] and operands:
            shell.variables[operands[0]] = programs.printf(arguments[2:])
        case "shift" | "set" if name == "shift" or "--" in arguments:
            shell.arguments = [UNKNOWN]
        case _:
            return None
    return Result(None, "")


def _printer(shell: State, name: str, arguments: list[str], stdin: str) -> Result | None:
    disk = shell.shared.disk
    match name:
        case "echo":
            return Result(True, programs.echo(arguments, is_bash=shell.is_bash))
        case "printf":
            return Result(True, programs.printf(arguments))
        case "cat":
            return Result(None, "".join(shell.read(file, stdin) for file in arguments or ["-"]))
        case "tee":
            for file in (word for word in arguments if not word.startswith("-")):
                disk.write(shell.path(file), stdin, append=bool({"-a", "--append"} & {*arguments}))
            return Result(None, stdin)
        case "pwd":
            return Result(True, shell.folder)
        case "mktemp" if not arguments:
            return Result(True, disk.temporary(""))
        case "date" if not re.search("[\0\n[]|%n", "".join(arguments)):
            return Result(True, "(date)\n")  # no date can be a signature
    return None


def _git(shell: State, arguments: list[str], environment: dict[str, str], stdin: str) -> Result:
    git, shared = programs.git_call(arguments, shell.folder, environment), shell.shared
    if git.verb == "commit":
        _commit(shell, git, environment, stdin)
    elif git.verb == "rev-parse" and git.arguments == ["--show-toplevel"]:
        return Result(None, _top_level(git.folder))
    elif git.verb == "init":
        folder = resolve(git.folder, _init_target(git.arguments))
        if folder != UNKNOWN and not os.path.lexists(os.path.join(folder, ".git")):
            shared.disk.repositories.add(folder)
        shared.disk.trusted = False
    elif git.verb not in _GIT_READERS:
        shared.disk.trusted, shared.history_changed = False, True
    return Result()


def _commit(shell: State, git: GitCall, environment: dict[str, str], stdin: str) -> None:
    def read(name: str) -> str:
        return shell.read(name if name == "-" else resolve(git.folder, name), stdin)

    shared = shell.shared
    message = programs.commit_message(git.arguments, read, environment.get("GIT_EDITOR", ""))
    if message is None:
        return
    if shared.tasks_changed or (message.reused and shared.history_changed):
        message = Message()
    if shared.disk.has_folder(git.folder) and not shared.disk.in_new_repository(git.folder):
        shared.commits.append(Commit(git.folder, message, environment.get(WAIVER) == "1"))
    shared.history_changed = True


def _init_target(arguments: list[str]) -> str:
    pairs = zip(["", *arguments], arguments, strict=False)
    operands = (
        w for before, w in pairs if w[:1] != "-" and before not in ("-b", "--initial-branch")
    )
    return next(operands, ".")


def _top_level(folder: str) -> str:
    above = (Path(folder), *Path(folder).parents) if folder != UNKNOWN else ()
    return next((str(path) for path in above if os.path.lexists(path / ".git")), UNKNOWN)
