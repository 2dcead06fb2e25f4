"""The install page's link to `aa-ma`, made as written after an install in the real Claude Code."""

import shutil

import pytest

from aa_ma import __version__
from tests.install.conftest import bare_rig, built_runtime, plugin, run_folder, wheelhouse
from tests.install.plugin import commit_all
from tests.install.test_distribution import update
from tests.manual import pages
from tests.repo import ROOT

__all__ = ["bare_rig", "built_runtime", "plugin", "run_folder", "wheelhouse"]


@pytest.mark.slow
def test_the_link_for_the_terminal_works_and_follows_an_update(bare_rig, plugin, tmp_path):
    repo = shutil.copytree(plugin, tmp_path / "repo")
    commit_all(repo)
    url = bare_rig.git_url(repo)
    bare_rig.install(url)
    bare_rig.sh("sh", "-ec", *pages.fences(ROOT / "docs/install.md", "sh"))
    link = bare_rig.home / ".local/bin/aa-ma"
    assert bare_rig.sh(link, "--version").stdout.strip() == f"aa-ma {__version__}"

    for path in (repo / ".claude-plugin/plugin.json", repo / "src/aa_ma/__init__.py"):
        path.write_text(path.read_text("utf-8").replace(__version__, "99.0.0"), "utf-8")
    update(bare_rig, repo, url)
    assert bare_rig.sh(link, "--version").stdout.strip() == "aa-ma 99.0.0"
