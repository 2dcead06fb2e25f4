"""Completes a command line from the verbs' own parsers, so that it cannot fall behind them."""

import re
import shlex
from argparse import SUPPRESS, Action, ArgumentParser
from contextlib import suppress

from aa_ma.cli import catalog
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

# Each passes the line up to the cursor, and completes a file name where it gets no answer.
SCRIPTS = {
    "bash": """\
_aa_ma() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(aa-ma completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _aa_ma aa-ma""",
    "zsh": """\
#compdef aa-ma
_aa-ma() {
    local -a found
    found=(${(f)"$(aa-ma completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _aa-ma ]]; then _aa-ma "$@"; else compdef _aa-ma aa-ma; fi""",
    "fish": """\
function __aa_ma
    set -l line (commandline -cp | string join ' ')
    set -l found (aa-ma completion fish --line="$line" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path (commandline -ct)
    end
end
complete -c aa-ma -f -a '(__aa_ma)'""",
}
# A folder's name comes with a clone, and bash puts what it is offered on the line unquoted.
_SAFE = re.compile(r"[\w.-]+")


def candidates(project: Project, shell: str, line: str) -> list[str]:
    """What the last word of `line` could become."""
    try:
        *words, typed = shlex.split(line + "\0")[1:]
    except ValueError:  # inside quotes, or still at the program's name
        return []
    typed, prefix = typed.removesuffix("\0"), ""
    if typed.startswith("--") and "=" in typed:
        flag, _, typed = typed.partition("=")
        words.append(flag)
        prefix = "" if shell == "bash" else f"{flag}="  # to bash, `=` ends a word
    offered = _offered(project, words, typed.startswith("-"))
    return [prefix + word for word in offered if word.startswith(typed) and _SAFE.fullmatch(word)]


def _offered(project: Project, words: list[str], wants_flag: bool) -> list[str]:
    if not words:
        return ["--help", "--version"] if wants_flag else list(catalog.modules())
    if words[0] not in catalog.modules():
        return []
    parser, expected = _follow(catalog.parser(words[0]), words[1:])
    if wants_flag or expected is None:
        shown = (action for action in parser._actions if action.help != SUPPRESS)
        return [flag for action in shown for flag in action.option_strings if flag[1] == "-"]
    with suppress(AaMaError):
        return _values(project, expected, words)
    return []


def _follow(parser: ArgumentParser, words: list[str]) -> tuple[ArgumentParser, Action | None]:
    """The parser that `words` end in, and the argument that would take one more."""
    flags = {flag: action for action in parser._actions for flag in action.option_strings}
    positionals = [action for action in parser._actions if not action.option_strings]
    pending = None
    for number, word in enumerate(words):
        if word.startswith("-"):
            pending = flags[word] if word in flags and flags[word].nargs != 0 else None
        elif pending:
            pending = pending if pending.nargs in ("+", "*") else None
        elif positionals and isinstance(choices := positionals[0].choices, dict):
            if isinstance(choices.get(word), ArgumentParser):
                return _follow(choices[word], words[number + 1 :])
            positionals.pop(0)
        elif positionals and positionals[0].nargs not in ("+", "*"):
            positionals.pop(0)
    return parser, pending or next(iter(positionals), None)


def _values(project: Project, action: Action, words: list[str]) -> list[str]:
    if action.choices:
        return list(map(str, action.choices))
    if action.dest == "task" or action.metavar == "TASK":
        return [task.name for task in find.all_tasks(project)]
    if action.metavar not in ("STEP", "MILESTONE", "ID"):
        return []
    named = re.search(r"--task[= ](\S+)", " ".join(words))
    roadmap = find.select(project, named[1] if named else None).roadmap
    steps = [step.id for step in roadmap.steps if action.metavar != "MILESTONE"]
    return [m.id for m in roadmap.milestones if action.metavar != "STEP"] + steps
