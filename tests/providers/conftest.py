import json
import os
import shutil
import ssl
from contextlib import chdir
from functools import cache

import pytest

from aa_ma.cli import app
from aa_ma.mirrors import client, sync
from tests.providers.vendors import ClickUp, Notion
from tests.repo import Repo

FIVE = ["plan.md", "reference.md", "context-log.md", "tasks.md", "provenance.log"]
only_clickup = pytest.mark.parametrize("service", [ClickUp], indirect=True)
only_notion = pytest.mark.parametrize("service", [Notion], indirect=True)

# Each HTTP client would read all the root certificates, which takes longer than most syncs.
ssl_context = cache(ssl.create_default_context)


class Clone(Repo):
    """Calls the command line in this process, where waits are recorded and not slept."""

    def call(self, *args):
        with chdir(self.root):
            code = app.run(list(args))
        out, err = self.capsys.readouterr()
        assert "internal error" not in err, err
        assert code == 0 or "Fix: " in err
        return code, out, err

    def do(self, *args):
        code, out, err = self.call(*args)
        assert code == 0, out + err
        return out

    def sync(self, *args):
        """What became of each page that was not unchanged."""
        code, out, _ = self.call("sync", "--json", *args)
        answer = json.loads(out)
        assert "pages" in answer, answer
        self.pages = {page["page"]: page for page in answer["pages"]}
        results = {p["page"]: p["result"] for p in answer["pages"] if p["result"] != "unchanged"}
        assert code == bool({"edited", "newer", "failed"} & set(results.values())), answer
        return results

    def stopped(self, *args):
        code, out, err = self.call("sync", *args)
        assert code == 1, out
        return out + err

    def clone(self, name="teammate"):
        self.git("clone", "-q", ".", self.root.parent / name)
        other = Clone(self.root.parent / name)
        other.capsys = self.capsys
        other.git("config", "user.email", f"{name}@example.invalid")
        return other

    def configure(self, settings):
        self.write(".claude/dev/aa-ma.toml", f"[sync]\n{settings}")

    def note(self, name, text):
        return self.write(f".claude/dev/memory/{name}", text)

    def change(self, old, new, kind="plan"):
        self.edit(kind, old, new)
        self.commit(f"Write {new}")

    def forget_local_state(self):
        shutil.rmtree(self.root / ".aa-ma")


@pytest.fixture(params=[ClickUp, Notion])
def service(request, home, monkeypatch):
    """The stand-in, with the personal settings pointing at it and no other token in reach."""
    service = request.param()
    monkeypatch.setattr(ssl, "create_default_context", ssl_context)
    for kind in sync.PROVIDERS.values():
        monkeypatch.setattr(kind, "api_url", service.url)
        monkeypatch.delenv(kind.token_variable, raising=False)
    monkeypatch.setenv(service.variable, service.token)
    service.personal = home / ".config/aa-ma/aa-ma.toml"
    service.personal.parent.mkdir(parents=True)
    service.personal.write_text(f'[sync]\napi_url = "{service.url}"\n')
    yield service
    service.stop()
    assert service.violations == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(client, "sleep", slept.append)
    return slept


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Filled by the first test that needs it, as making a task takes longer than most tests."""
    return tmp_path_factory.mktemp("providers") / "project"


@pytest.fixture
def project(tmp_path, service, template, capsys):
    """The task `demo`, set up for `service` and not yet mirrored."""
    if not os.path.exists(template):
        Repo.create(template).new_task("demo")
    project = Clone(Repo(template).copy(tmp_path / "project").root)
    project.capsys = capsys
    project.configure(service.settings)
    project.commit("Set up the mirror")
    return project


@pytest.fixture
def synced(project, service):
    project.sync()
    service.requests.clear()
    return project
