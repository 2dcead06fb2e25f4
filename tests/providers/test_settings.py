import pytest

from aa_ma.mirrors.client import Client
from aa_ma.system.errors import AaMaError
from tests.providers.conftest import only_clickup, only_notion


@pytest.mark.parametrize("settings", ["", 'provider = "jira"'])
@only_notion
def test_with_no_provider_nothing_is_sent(project, service, settings):
    project.configure(settings)
    assert 'provider = "clickup" or "notion"' in project.stopped()
    assert service.requests == []


def test_a_missing_id_is_named(project, service):
    project.configure(service.settings.splitlines()[0])
    said = project.stopped()
    assert "clickup_list" in said or "notion_page" in said
    assert service.requests == []


def test_a_wrong_id_stops_the_run(project, service):
    project.configure(service.settings.replace("42", "43").replace("1f2e", "0000"))
    said = project.stopped()
    assert "404" in said and ("clickup_list" in said or "notion_page" in said)
    assert len(service.requests) == 1


def test_shared_settings_cannot_say_where_the_token_goes(project, service):
    service.personal.unlink()  # the fixture has made the stand-in the default too
    project.configure(f'{service.settings}api_url = "{service.url}/thief"\n')
    assert project.sync()
    assert not any("thief" in request.path for request in service.requests)


@pytest.mark.parametrize("url", ["http://example.invalid", "ftp://127.0.0.1", "words", "https://["])
def test_a_url_that_would_expose_the_token_is_refused(url):
    with pytest.raises(AaMaError, match="api_url"):
        Client(url, {}, "a-token-value", "TOKEN", 1)


@only_notion
def test_a_notion_page_may_be_given_by_its_address(project, service):
    address = f"https://notion.example.invalid/team/Cafe-{service.root.replace('-', '')}?pvs=4"
    project.configure(f'provider = "notion"\nnotion_page = "{address}"\n')
    assert project.sync() and service.folder("demo")


@only_clickup
def test_a_clickup_oauth_token_is_sent_as_a_bearer(project, service, monkeypatch):
    monkeypatch.setenv(service.variable, "oauth-token-value")
    service.authorization = "Bearer oauth-token-value"
    assert project.sync()
