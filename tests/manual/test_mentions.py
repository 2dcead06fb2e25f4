"""Every call, command, skill, agent and file that a prompt or page names exists and parses."""

import argparse
import re

import frontmatter
import pytest

from aa_ma.cli import catalog
from aa_ma.doctor import all_sections
from tests.manual import pages
from tests.repo import ROOT

each_page = pytest.mark.parametrize("page", pages.DOCS + pages.PROMPTS, ids=pages.name)
COMPONENTS = {
    **{path.stem: path for part in ("commands", "agents") for path in (ROOT / part).glob("*.md")},
    **{path.parent.name: path for path in (ROOT / "skills").glob("*/SKILL.md")},
}
HOST_COMMANDS = {
    "plugin",
    "clear",
    "compact",
    "hooks",
    "permissions",
    "sandbox",
    "resume",
    "rename",
    "tmp",
}


def calls(page):
    blocks = pages.fences(page, "console", "sh", "bash", "")
    lines = [line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    for text in pages.spans(page) + lines:
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", text)
        for call in re.findall(r"(?:^|\$ |[(;|&] ?)aa-ma (?![a-z]+:)([a-z][^;|&)#>]*)", unquoted):
            yield re.sub(r"[\[\]]", "", call).split()


def check_call(verb, words):
    """Prose often names only part of a call, so arguments may be missing, but none is unknown."""
    assert verb in catalog.modules()
    parser = catalog.parser(verb)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction) and words and words[0][0].islower():
            parser = action.choices[words[0]]
        elif action.choices and not action.option_strings and words and words[0][0].islower():
            assert words[0] in action.choices
    for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
        assert flag in parser._option_string_actions, (verb, flag)


@each_page
def test_calls(page):
    for verb, *words in calls(page):
        check_call(verb, words)


def test_a_wrong_call_would_be_noticed():
    assert ["done", "STEP", "--result", "TEXT", "--only", "--stage", "PATH..."] in list(
        calls(COMPONENTS["aa-ma-execution"])
    )
    for verb, words in (("finish", []), ("done", ["--outcome"])):
        with pytest.raises(AssertionError):
            check_call(verb, words)


@each_page
def test_commands_skills_agents_and_settings(page):
    sections = all_sections()
    for span in pages.spans(page):
        if named := re.match(r"(?:/|aa-ma:)([a-z][a-z-]+)(?: |$)", span):
            assert named[1] in {*COMPONENTS, *HOST_COMMANDS}
        setting = re.fullmatch(r"([a-z]+)\.([a-z_]+)", span)
        if setting and setting[1] in sections and setting[2] not in ("md", "json", "py", "log"):
            assert setting[2] in sections[setting[1]].shape._fields
    for skill in re.findall(r"`([a-z]+(?:-[a-z]+)+)` (?:skill|agent)", pages.prose(page)):
        assert skill in COMPONENTS


def anchors(path):
    titles = re.findall(r"(?m)^#+ (.*)", pages.prose(path))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_files_and_links(page):
    text = page.read_text("utf-8")
    for variable, path in re.findall(r"\$\{CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}/([\w./-]*\w)", text):
        assert ((ROOT if variable == "PLUGIN_ROOT" else page.parent) / path).exists()
    for path in re.findall(r"\b(?:benchmarks|examples|scripts|templates)/[\w./-]*\w", text):
        assert page in pages.PROMPTS or (ROOT / path).exists()
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", pages.prose(page))
    ):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize("name", COMPONENTS)
def test_front_matter(name):
    found = frontmatter.load(COMPONENTS[name])
    assert found["name"] == name and found["description"] and found.content
    allowed = str(found.get("allowed-tools", ""))
    assert not re.search(r"Bash(?!\()|aa-ma[ :](?:\*|done|close|check)", allowed)
    assert not re.search(r"!`[^`]*\$(?:ARGUMENTS|\d)", found.content)


def test_the_text_loaded_for_one_milestone_is_under_8_kb():
    loaded = [COMPONENTS[name] for name in ("execute-aa-ma-milestone", "aa-ma-execution")]
    assert sum(len(path.read_bytes()) for path in loaded) <= 8000
