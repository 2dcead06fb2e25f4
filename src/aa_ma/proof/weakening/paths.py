"""What a file is to a test runner, by its path alone."""

import re

LANGUAGES = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    **{"tsx": "tsx", "py": "python", "go": "go", "rs": "rust"},
}
_FOREIGN = r"(^|/)(node_modules|vendor|testdata|_*fixtures?_*|site-packages)/"
_FOLDER = r"(^|/)(tests?|__tests__|specs?|testing|e2e|test[-_]?(utils?|helpers?))/"
_HELPER = r"(^|/)(conftest|tests?[-_]?(utils?|helpers?))\.\w+$"
_NAMED = r"(^|/)(test[^/]*|[^/]*_test)\.py$|(^|/)[^/_.][^/]*_test\.go$|(^|/)tests/.*\.rs$"
_NAMED_SCRIPT = r"(^|[/._-])(test|spec|test-d)\.\w+$|(^|/)(__tests__/|test-[^/]*$)"
_SNAPSHOT = (
    r"\.(snap|ambr|golden|snapshot)$|\.(approved|verified|golden)\.\w+$"
    r"|(^|/)(__\w*snapshots__|[^/]*-snapshots)/"
    r"|(^|/)(tests?|testdata|_*fixtures?_*|specs?)/(.*[/._-])?"
    r"((snapshots?|goldens?|expected|want)([/._-]|$)|(stderr|stdout|out)$)"
)
_CONFIG = (
    r"(^|/)(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py|package\.json"
    r"|Cargo\.toml|(jest|vitest|vite|ava)\.config\.\w+|\.mocharc\.\w+|mocha\.opts)$"
)


def language(path: str) -> str:
    return LANGUAGES.get(path.rpartition(".")[2], "")


def discovery(path: str) -> int:
    """2 if runners collect the file by its name, 1 if it only lies among tests, else 0."""
    if not language(path) or re.search(_FOREIGN, path):
        return 0
    is_script = language(path) not in ("python", "go", "rust")
    if re.search(_NAMED_SCRIPT if is_script else _NAMED, path):
        return 1 if re.search(r"(^|/)\.\w[^/]*/", path) else 2  # runners pass over hidden folders
    return int(bool(re.search(f"{_FOLDER}|{_HELPER}|(^|/|_)tests?\\.(rs|go)$", path)))


def may_hold_tests(path: str) -> bool:
    return bool(discovery(path)) or (language(path) == "rust" and not re.search(_FOREIGN, path))


def is_snapshot(path: str) -> bool:
    return bool(re.search(_SNAPSHOT, path)) and discovery(path) < 2


def is_config(path: str) -> bool:
    return bool(re.search(_CONFIG, path)) and not re.search(_FOREIGN, path)
