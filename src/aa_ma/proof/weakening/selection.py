"""Which tests a runner's settings select, and whether a change selects fewer."""

import configparser
import contextlib
import fnmatch
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from aa_ma.proof.weakening import paths

Settings = dict[str, list[str]]

_INCLUDES = {
    *("testpaths", "python_files", "testMatch", "testRegex", "roots", "include", "spec"),
    *("files", "arguments"),
}
_EXCLUDES = {
    *("norecursedirs", "collect_ignore", "collect_ignore_glob", "testPathIgnorePatterns"),
    *("modulePathIgnorePatterns", "exclude", "ignore", "ignore-glob", "deselect"),
}
_FILTERS = {
    *("k", "m", "t", "g", "grep", "fgrep", "invert", "match", "testNamePattern", "collect-only"),
    *("co", "testPathPattern", "testPathPatterns", "test-name-pattern", "test-skip-pattern"),
    *("test-only", "onlyChanged", "changed", "shard", "lf", "last-failed", "dry-run", "u"),
    *("updateSnapshot", "snapshot-update", "setup-only", "hook", "switched off", "masked"),
}
_PREFIXES = {"python_functions": "test", "python_classes": "Test"}
_KNOWN = {*_INCLUDES, *_EXCLUDES, *_FILTERS, *_PREFIXES}
_RUNNER = r"\b(pytest|jest|vitest|mocha|ava|tap|tape|node .*?--test|(npm|pnpm|yarn|bun) .*?test\S*)"
_PATH = re.compile(r"(?!-|.*[{$])(.*[/*]|tests?$|.*\.\w+$)")
_SWITCH = re.compile(r"--(test|recursive|exit|check-leaks)$|-[qvx]")  # these take no value
_HOOK = r"pytest_(collect|ignore_collect|pycollect|runtest|pyfunc|sessionfinish|configure)"
_AUTOUSE = r"@[\w.]+\([^)]*autouse *= *True[^)]*\)"
_HOOK_EFFECT = r"skip|xfail|deselect|items\[|items\.(remove|pop|clear)|return|outcome =|exitstatus"


def read(path: str, source: str) -> Settings:
    """The settings that bear on selection. Raises ValueError if the file does not parse."""
    name = path.rpartition("/")[2]
    if paths.language(path) or name.endswith(".jsonc"):
        return _program(path, source)
    if name == "mocha.opts":
        return _command(source)
    if name == "Cargo.toml":
        return _cargo(tomllib.loads(source))
    if name.endswith(".toml"):
        data = tomllib.loads(source)
        table = data.get("tool", data).get("pytest", {})
        return _settings(table.get("ini_options", table))
    if name.endswith((".ini", ".cfg")):
        return _ini(source)
    if name == "package.json":
        return _package(json.loads(source))
    if name.endswith(".json"):
        return _settings(json.loads(re.sub(r"(?m)^\s*//.*", "", source)))
    import yaml

    try:
        return _settings(yaml.safe_load(source))
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _merged(*many: Settings) -> Settings:
    keys = dict.fromkeys(key for settings in many for key in settings)
    return {key: [value for settings in many for value in settings.get(key, [])] for key in keys}


def _settings(table: Any) -> Settings:
    found = []
    for key, value in table.items() if isinstance(table, dict) else ():
        values = [str(item) for item in value] if isinstance(value, list) else str(value).split()
        if key == "addopts":
            found.append(_command(" ".join(values)))
        elif key in _KNOWN and value is not False:
            found.append({key: values})
    return _merged(*found)


def _command(line: str) -> Settings:
    """The options and paths that a runner is given."""
    words = [word.strip("'\"") for word in re.findall(r"\"[^\"]*\"|'[^']*'|[^\s=]+", line)]
    found = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word.startswith("-") and word.lstrip("-") in _KNOWN and (word, after) != ("-u", "bdd"):
            found.append({word.lstrip("-"): ["" if after.startswith("-") else after]})
        elif _PATH.match(word) and (not before.startswith("-") or _SWITCH.match(before)):
            found.append({"arguments": [word]})
    return _merged(*found)


def _script(script: str) -> Settings:
    runs = [re.search(f"{_RUNNER}(?=\\s|$)(.*)", part) for part in re.split(r"&&|\n|;|\|", script)]
    found = [_command(run[3]) for run in runs if run]
    masks = re.findall(r"(?:\|\||;)\s*(?:true|exit 0|echo|:)", script)
    return _merged({"runs": [script]} if found else {}, {"masked": masks} if masks else {}, *found)


def _ini(source: str) -> Settings:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(source)
    except configparser.Error as error:
        raise ValueError(error) from None
    sections = [dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser]
    return _merged(
        *map(_settings, sections), _script(parser.get("testenv", "commands", fallback="") or "")
    )


def _package(data: Any) -> Settings:
    if not isinstance(data, dict):
        raise ValueError("not an object")
    scripts = data.get("scripts") or {}
    script = str(scripts.get("test", ""))
    called = [
        name for name in scripts if re.search(rf"(run|yarn|pnpm) {re.escape(name)}(\s|$)", script)
    ]
    script = " && ".join([script, *(str(scripts[name]) for name in called if name != "test")])
    return _merged(_script(script), *(_settings(data.get(key)) for key in ("jest", "mocha", "ava")))


def _cargo(data: dict[str, Any]) -> Settings:
    off = ["autotests = false"] if data.get("package", {}).get("autotests") is False else []
    for target in (data.get("lib", {}), *data.get("test", [])):
        name = target.get("name", "lib")
        off += [
            f"{name}: {key} = false"
            for key in ("test", "doctest", "harness")
            if target.get(key) is False
        ]
        off += [f"{name}: requires {feature}" for feature in target.get("required-features", [])]
    listed = [target.get("name", "") for target in data.get("test", [])]
    return {"switched off": off, "listed": listed if "autotests = false" in off else []}


def _program(path: str, source: str) -> Settings:
    """Settings written as code: conftest.py, jest.config.js and the like."""
    if path.endswith(".py") and not re.search(f"collect_ignore|autouse|{_HOOK}", source):
        return {}
    from aa_ma.proof.weakening import syntax

    language = paths.language(path)
    tree = syntax.parse(source if language else f"({source})", language or "javascript")
    found = []
    for node in syntax.descendants(tree):
        if node.type not in ("pair", "function_definition", "expression_statement"):
            continue
        words = syntax.tokens(node) or ("",)
        strings = [word[1:] for word in words if word.startswith('"')]
        if node.type == "function_definition":
            is_hook = re.match(_HOOK, words[1]) and re.search(_HOOK_EFFECT, syntax.text(node))
            is_everywhere = re.fullmatch(_AUTOUSE, syntax.text(node.prev_sibling))
            if is_hook or (is_everywhere and {"skip", "xfail"} & set(words)):
                found.append({"hook": [" ".join(words[1:])]})
        elif words[0].startswith("collect_ignore"):
            found.append({words[0]: strings})
        elif node.type == "pair" and language != "python" and words[0] in _KNOWN:
            owner = node.parent.parent if node.parent else None
            if not owner or owner.type != "pair" or syntax.tokens(owner)[0] == "test":
                is_vite = "vite" in path.rpartition("/")[2]
                if not is_vite or (owner and owner.type == "pair"):
                    found.append({words[0]: strings or [" ".join(words[2:])]})
    return _merged(*found)


def narrowed(
    path: str, old: Settings, new: Settings, files: list[str]
) -> Iterator[tuple[str, str]]:
    """Each setting, as it was and as it is, that leaves out a test among `files`."""
    tests = _governed(path, files)
    for key in dict.fromkeys([*old, *new]) if tests else ():
        was, now = old.get(key, []), new.get(key, [])
        added = [value for value in now if value not in was]
        if key in _EXCLUDES:
            is_narrower = bool(_selected(key, added, tests) - _selected(key, was, tests))
        elif key in _INCLUDES:
            named = [test for test in tests if paths.discovery(test) == 2] or tests
            before = _selected(key, was, tests) if was else set(named)
            is_narrower = bool(now and before - _selected(key, now, tests))
        elif key in _PREFIXES:
            wanted = {value.rstrip("*") for value in was} or {_PREFIXES[key]}
            is_narrower = bool(now) and not all(
                w.startswith(tuple(v.rstrip("*_") for v in now)) for w in wanted
            )
        elif key == "runs":
            is_narrower = bool(was) and not now
        elif key == "listed":
            is_narrower = bool(set(was) - set(now)) and "autotests = false" in new["switched off"]
        else:
            is_narrower = bool(added)
        if is_narrower:
            shown = added if added and key not in _INCLUDES else now
            yield f"{key}: {' '.join(was)}" if was else "", f"{key}: {' '.join(shown) or 'nothing'}"


def _governed(path: str, files: list[str]) -> list[str]:
    """The files with tests that these settings are for, relative to their folder."""
    name = path.rpartition("/")[2]
    folder = path.removesuffix(name)
    below = [file.removeprefix(folder) for file in files if file.startswith(folder)]
    if name == "Cargo.toml":
        return [file for file in below if file.endswith(".rs")]
    if re.search(r"pytest|pyproject|setup|tox|conftest", name):
        return [file for file in below if file.endswith(".py") and paths.discovery(file) == 2]
    return [
        file for file in below if re.search(r"[jt]sx?$", file) and paths.discovery(folder + file)
    ]


def _selected(key: str, patterns: list[str], tests: list[str]) -> set[str]:
    """The tests that a path, glob or regular expression names. `!` takes some out again."""
    found: set[str] = set()
    for pattern in patterns:
        plain = re.sub(r"^!?(<rootDir>/?|\./)?|::.*|/$", "", pattern)
        glob = re.sub(r"[?*+@]\([^)]*\)|\{[^}]*\}", "*", plain).replace("**/", "*")
        forms = [
            fnmatch.translate(f"{head}{glob}{tail}") for head in ("", "*/") for tail in ("", "/*")
        ]
        matched = {test for test in tests if plain in ("", ".") or re.match("|".join(forms), test)}
        if key.endswith(("Patterns", "Regex")):
            with contextlib.suppress(re.error):
                regex = re.compile(pattern.replace("<rootDir>", "^").replace("\\\\", "\\"))
                matched = {test for test in tests if regex.search(f"/{test}")}
        found = found - matched if pattern.startswith("!") else found | matched
    return found
