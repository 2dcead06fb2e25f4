import json
import tomllib
import zipfile
from importlib.metadata import PathDistribution

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import aa_ma
from tests.host.rig import SDK_VERSION
from tests.install.plugin import ROOT, succeed

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}


def pins() -> dict[str, str]:
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    found = [Requirement(line) for line in lines if not line.startswith("#")]  # so no options
    assert all([s.operator for s in pin.specifier] == ["=="] for pin in found)
    return {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in found}


def applies_somewhere(requirement: Requirement) -> bool:
    return not requirement.marker or any(
        requirement.marker.evaluate(
            {
                "extra": "",
                "python_version": python,
                "python_full_version": f"{python}.0",
                "sys_platform": platform,
                "platform_system": system,
            }
        )
        for python in ("3.11", "3.12", "3.13", "3.14")
        for platform, system in SYSTEMS.items()
    )


def test_the_pins_satisfy_pyproject():
    for needed in map(Requirement, PROJECT["dependencies"]):
        assert pins()[canonicalize_name(needed.name)] in needed.specifier


def test_the_pins_are_exactly_what_pyproject_needs_on_every_system(wheelhouse):
    folders = (
        entry for wheel in wheelhouse.glob("*.whl") for entry in zipfile.Path(wheel).iterdir()
    )
    installed = [PathDistribution(entry) for entry in folders if entry.name.endswith(".dist-info")]
    requires = {canonicalize_name(each.name): each.requires or [] for each in installed}
    pending, reached = list(PROJECT["dependencies"]), set()
    while pending:
        needed = Requirement(pending.pop())
        if applies_somewhere(needed) and (name := canonicalize_name(needed.name)) not in reached:
            reached.add(name)
            pending += requires.get(name, [])
    assert reached == set(pins())


def test_the_rig_and_pyproject_pin_the_same_claude_code():
    assert f"claude-agent-sdk=={SDK_VERSION}" in PROJECT["optional-dependencies"]["dev"]


def test_plugin_and_package_have_one_version():
    """`plugin update` delivers nothing until the manifest's version changes."""
    manifest = json.loads((ROOT / ".claude-plugin" / "plugin.json").read_bytes())
    assert manifest["version"] == aa_ma.__version__


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_claude_code_finds_the_plugin_valid(bare_rig, plugin, target):
    done = bare_rig.sh(bare_rig.claude, "plugin", "validate", "--strict", plugin / target)
    assert "Validation passed" in done.stdout


def test_a_windows_checkout_keeps_the_launcher_runnable(plugin_repo, tmp_path):
    succeed("git", "clone", "-q", "-c", "core.autocrlf=true", plugin_repo, tmp_path / "clone")
    assert b"\r" not in (tmp_path / "clone" / "bin" / "aa-ma").read_bytes()
