"""The state that a typed command starts from, less what its session already knows."""

from aa_ma.briefing import brief, layout, sessions
from aa_ma.briefing.layout import Item, Part, bullets
from aa_ma.system import git
from aa_ma.system.project import DEV, Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.work import next_action

_PLANNING_SIZE, _NOTES_SIZE = 1200, 1200
_FEW_FILES = 40  # of more, only the top level is listed


def for_work(project: Project, session_id: str, words: list[str], room: int) -> str:
    """Binds the session to the task that `words` name, or else to the usual one."""
    named = [task.name for task in find.open_tasks(project) if task.name in words]
    task = find.select(project, named[0] if named else None, session_id)
    bound = find.bound_task(project, session_id)
    find.bind(task, session_id)
    action = next_action.of(task, session_id=session_id)
    headline = f"Next → {next_action.headline(action)}"
    is_familiar = bound is not None and bound.name == task.name
    if not (is_familiar or sessions.was_briefed(project, session_id, [headline])):
        text = brief.for_session(project, session_id, sessions.Inheritance(), task)
        if layout.size(text) <= room:
            return text
    first, *rest = sessions.next_text(action, session_id).split("\n")
    return layout.render([first], [Part("", list(map(Item, rest)), "lines", "aa-ma next")], room)


def for_planning(project: Project, request: str, room: int) -> str:
    from aa_ma.memory import brief as memory

    tasks = find.all_tasks(project)
    has_past = tasks or (project.dev / "memory").is_dir()
    lines = {
        "Open tasks": ", ".join(task.name for task in tasks if not task.archived),
        "Drafts": ", ".join(sorted(path.name for path in project.local.glob("drafts/*.md"))),
        "Earlier tasks and notes": "some" if has_past else "none in this project",
        "Files": _files(project),
    }
    items = bullets([f"{key}: {shorten(value, 700)}" for key, value in lines.items() if value])
    notes = bullets(memory.about(project, request, _NOTES_SIZE))
    parts = [
        Part("", items, "lines", "aa-ma status", 0.5),
        Part("## Notes on the request", notes, "notes", "aa-ma search WORDS"),
    ]
    return layout.render([], parts, min(room, _PLANNING_SIZE + _NOTES_SIZE * bool(notes)))


def _files(project: Project) -> str:
    if project.git_dir is None:
        return ""
    # A file system monitor is a command from the repository's settings, and hooks run none.
    listing = ("-c", "core.fsmonitor=false", "ls-files", "-z", "-co", "--exclude-standard")
    names = [name for name in git.records(project.root, *listing) if not name.startswith(DEV)]
    if len(names) > _FEW_FILES:
        names = list(dict.fromkeys("".join(name.partition("/")[:2]) for name in names))
    return ", ".join(sorted(names)) or "none"
