"""The commit that goes with a change to a task: its message, and the files that it holds."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aa_ma.system import git, redact, text, transaction
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.task import FILES, Task, signature

if TYPE_CHECKING:
    from aa_ma.system.commits import Commit

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_CONVENTIONAL = rf"(?:{_TYPES})(?:\([^()]*\))?!?: "
_BY_TOOLS = r"""(?ix) Revert[ ]" | (?:fixup|squash|amend)![ ] | (?:initial|first)[ ]commit$ | init$
  | (?:release[ ])?v?\d+\.\d | bump:?[ ] | update[ ]dependency[ ] | \[pre-commit\.ci\]"""


class GitSettings(NamedTuple):
    commit: bool = True  # whether verbs commit what they record
    subject: str = ""  # a template with {subject} and {task}; default: by the history


GIT = Section("git", GitSettings)


class CommitOptions(NamedTuple):
    """What the caller asked of a verb's commit. None in its place means `--no-commit`."""

    subject: str = ""
    trailers: Sequence[str] = ()
    stage: Sequence[str] = ()  # as typed
    only: bool = False


AS_USUAL = CommitOptions()


class Contents(NamedTuple):
    """What a commit will hold besides the task's files. Each is a file, relative to the project."""

    paths: Sequence[str] = ()  # as they are on disk
    staged: Sequence[str] = ()  # as they are in the index
    notices: Sequence[str] = ()  # what goes in unnamed, and what is left out
    checked: bool = False  # whether a hook's rewrite of them must be judged again
    last_attempt: bool = False


class Message(NamedTuple):
    subject: str
    options: CommitOptions | None = AS_USUAL
    trailer: str = ""  # "AA-MA-Step: 1.1"
    contents: Contents = Contents()
    can_wait: bool = False  # losing it would change no plan and lift no hold

    @property
    def is_due(self) -> bool:
        """Otherwise the files are left for the next commit to take along."""
        if not self.options:
            return False
        return not self.can_wait or bool(self.options.subject or self.options.trailers)


def commits_wanted(project: Project) -> bool:
    return project.git_dir is not None and GIT.load(project).commit


def commit_for(
    task: Task, message: Message | None, more: Sequence[Path] = (), moved_to: Path | None = None
) -> tuple["Commit | None", list[str]]:
    """The commit, if one is to be made, and what to tell the user once it is."""
    if not (message and message.options and message.is_due and commits_wanted(task.project)):
        return None, []
    from aa_ma.system import commits

    commits.require_ready(task.project)
    own, notices = _task_files(
        task, [path for path in more if task.folder in path.parents], moved_to
    )
    outside = [task.project.relative(path) for path in more if task.folder not in path.parents]
    contents = message.contents
    trailers = "\n".join(
        filter(None, [message.trailer, *map(redact.mask, message.options.trailers)])
    )
    subject = message.options.subject or _subject(task, message.subject)
    subject = text.shorten(text.printable(redact.mask(subject)), 200)
    body = "\n\n".join(filter(None, [subject, signature(task.name), trailers]))
    paths = list(dict.fromkeys([*own, *outside, *contents.paths]))
    made = commits.Commit(body, paths, contents.staged, contents.checked, contents.last_attempt)
    return made, [*contents.notices, *notices]


def _subject(task: Task, plain: str) -> str:
    template = GIT.load(task.project).subject
    if template and "{subject}" not in template:
        fix = 'write it like "chore({task}): {subject}"'
        raise AaMaError(f"git.subject has no {{subject}}: {template!r}", fix, "invalid_input")
    if not template:
        # `chore`, because release tools publish a version for each `feat` or `fix`.
        if re.match(_CONVENTIONAL, plain) or not _uses_conventional_commits(task.project):
            return plain
        template = "chore: {subject}"
    template, plain = template.replace("{task}", task.name), redact.mask(plain)
    if not re.match(_CONVENTIONAL, template):
        return template.replace("{subject}", plain)
    # What commitlint asks by default: no capital, no full stop, 100 characters.
    plain = plain if plain[:2].isupper() and plain[1:2].isalpha() else plain[:1].lower() + plain[1:]
    return text.shorten(template.replace("{subject}", plain.rstrip(". ")), 100)


def _uses_conventional_commits(project: Project) -> bool:
    """Whether two thirds of the last 20 subjects that people chose have that form."""
    not_ours = ("--invert-grep", "--fixed-strings", "--grep=[AA-MA Plan] ", "--no-merges")
    log = git.output(project.root, "log", "-100", "--no-show-signature", *not_ours, "--format=%s")
    subjects = [line for line in log.splitlines() if not re.match(_BY_TOOLS, line)][:20]
    usual = sum(bool(re.match(_CONVENTIONAL, line)) for line in subjects)
    # A team adds types of its own. Where those are the most, they are components: "net: fix it".
    typed = sum(bool(re.match(r"[a-z]+(?:\([^()]*\))?!?: ", line)) for line in subjects)
    return usual > 0 and 2 * usual >= typed and 3 * typed >= 2 * len(subjects)


def _task_files(
    task: Task, more: Sequence[Path], moved_to: Path | None
) -> tuple[list[str], list[str]]:
    """All of them, whatever ignore rules say of single files: a task is no use in part."""
    project = task.project
    own = [*map(task.path, FILES), task.folder / ".gitattributes", *more]
    pages = {*task.folder.glob(f"{task.name}-*.md"), *task.folder.glob("retro-*.md")} - {*own}
    own += sorted(pages)
    source = project.relative(task.folder.resolve())
    paths = [f"{source}/{path.relative_to(task.folder).as_posix()}" for path in own]
    paths += [project.relative(p.resolve()) for p in own if p.is_symlink() and project.holds(p)]
    tracked = git.records(project.root, "ls-files", "-z", "--", git.literal(source))
    # A new page may be a report of ours or a note of the user's, so it is named.
    risks = {new: "" for page in pages if (new := f"{source}/{page.name}") not in tracked}
    if moved_to is None:
        is_ignored = not tracked and _ignoring_rule(task, task.folder)
        return ([], []) if is_ignored else (paths, _about_others(source, risks))
    target, rule = project.relative(moved_to.resolve()), _ignoring_rule(task, moved_to)
    # A task that git tracks despite such a rule stays tracked.
    if rule and not (tracked and _ignoring_rule(task, task.folder)):
        return tracked, [f"Git ignores {target} ({rule}), so the task is now only on this disk."]
    from aa_ma.system import sweep

    others = (change for change in sweep.changes(project, [source]) if change.path not in paths)
    risks |= {change.path: sweep.risk(project, change) for change in others}
    moved = [path for path in (*tracked, *paths, *risks) if not risks.get(path)]
    arrived = (path.replace(source, target, 1) for path in moved)
    return [*tracked, *moved, *arrived], _about_others(source, risks)


def _about_others(folder: str, risks: dict[str, str]) -> list[str]:
    """What to say of other files in the task's folder. One with a risk is not committed."""
    from aa_ma.system import commits

    risks = {path.removeprefix(f"{folder}/"): risk for path, risk in risks.items()}
    notices = []
    if safe := [name for name, risk in risks.items() if not risk]:
        notices.append(f"Also committed, from the task's folder: {commits.listed(safe)}.")
    if left := [f"{name} ({risk})" for name, risk in risks.items() if risk]:
        notices.append(f"Moved, but left out of the commit: {commits.listed(left)}.")
    return notices


def _ignoring_rule(task: Task, folder: Path) -> str:
    """The rule by which git ignores all of this task folder, as FILE:LINE; "" if there is none."""
    # A name that no rule for a kind of file matches, and one that a list of exceptions would.
    names = ("aa-ma-any-file", f"{task.name}-{FILES['tasks']}")
    probes = [f"{task.project.relative(folder.resolve())}/{name}" for name in names]
    command = ("-c", "core.quotePath=false", "check-ignore", "--no-index", "--verbose", "--")
    lines = git.output(task.project.root, *command, *probes).splitlines()
    rules = [match[1] for line in lines if (match := re.match(r"(.*?:\d+):(?!!)", line))]
    return rules[0] if len(rules) == len(probes) else ""


def tell_if_ignored(task: Task) -> None:
    if commits_wanted(task.project) and (rule := _ignoring_rule(task, task.folder)):
        transaction.notices.append(
            f"Git ignores {task.project.relative(task.folder)} ({rule}), so the task's files are "
            "not committed, and no clone or other work tree has them."
        )
