"""Rate limits, outages, lost replies, deletions and bad tokens."""

import subprocess

import pytest

from aa_ma.system import lock
from tests.providers.conftest import only_notion
from tests.providers.service import Reply
from tests.providers.vendors import ClickUp, Notion
from tests.repo import AA_MA

PLAN = "demo/plan.md"
WRITE = "^(POST|PUT|PATCH)"


def assert_whole(project, service):
    """Nothing is missing or doubled, and nothing is left to send."""
    assert len(set(service.names())) == len(service.names()) == 10
    service.requests.clear()
    assert project.sync() == {} and service.writes() == []


def test_every_page_of_a_listing_is_read(project, service):
    service.page_size = 2
    for name in "abcde":
        project.old_task(name, "## Milestone 1: A\n- Status: PENDING\n")
    assert len(project.sync()) == 37
    service.requests.clear()
    assert project.sync() == {} and service.writes() == []


@pytest.mark.parametrize("on", ["^GET", "^POST"])
def test_a_rate_limit_is_waited_out(project, service, waits, on):
    service.inject(service.rate_limit(17), on=on, skip=2, times=2)
    assert set(project.sync().values()) == {"created"}
    assert waits == [17, 17]
    assert_whole(project, service)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        (
            {
                "Retry-After": "Sun, 09 Sep 2001 01:46:49 GMT",
                "Date": "Sun, 09 Sep 2001 01:46:40 GMT",
            },
            9,
        ),
        ({"Retry-After": "soon"}, 0.5),
        ({"Retry-After": "nan"}, 0.5),
        ({"Retry-After": "-3"}, 0.5),
        ({"X-RateLimit-Reset": "5"}, 0.5),
    ],
)
@only_notion  # the client is the same for both
def test_odd_rate_limit_headers(synced, service, waits, headers, wait):
    service.inject(Reply(429, headers=headers))
    assert synced.sync() == {} and waits == [wait]


def test_a_very_long_wait_is_reported_instead(project, service, waits):
    service.inject(service.rate_limit(3600))
    assert "a wait of 3600 s" in project.stopped() and waits == []


@pytest.mark.parametrize(
    "fault",
    [Reply(500), Reply(502, b"<html>"), Reply(529), Reply(409), Reply(None)],
    ids=lambda fault: str(fault.status),
)
def test_a_passing_failure_is_retried_with_growing_waits(project, service, waits, fault):
    service.inject(fault, times=3)
    service.inject(fault, on="^POST", skip=2, times=2)
    project.sync()
    assert waits == [0.5, 1, 2, 0.5, 1]
    assert_whole(project, service)


@pytest.mark.parametrize(
    "fault", [Reply(None), Reply(504), Reply(200, b"{")], ids=["cut", "504", "half"]
)
def test_a_create_whose_reply_is_lost_is_not_repeated(project, service, fault):
    service.inject(fault, on="^POST", times=99, applied=True)
    assert set(project.sync().values()) == {"created"}
    assert len(service.writes()) == 10
    assert_whole(project, service)


def test_an_update_whose_reply_is_lost_is_not_taken_for_an_edit(synced, service):
    synced.change("# Demo", "# A demonstration")
    service.inject(Reply(None), on=WRITE, times=99, applied=True)
    assert synced.sync() == {PLAN: "updated"}
    assert_whole(synced, service)


def test_time_outs(project, service, waits):
    project.configure(service.settings + "timeout_seconds = 1\n")
    service.inject(service.hang, on="^POST", skip=1, applied=True)
    project.sync()
    assert waits
    assert_whole(project, service)


@pytest.mark.slow
@pytest.mark.parametrize("writes", range(10))
def test_an_outage_after_any_write_is_resumed_by_any_clone(project, service, writes):
    def outage():
        service.inject(Reply(503), times=999)
        raise Reply(None)

    service.inject(outage, on=WRITE, skip=writes, applied=True)
    assert "goes on where it stopped" in project.stopped()
    service.heal()
    teammate = project.clone()
    teammate.change("# Demo", "# A demonstration")
    assert set(teammate.sync().values()) <= {"created", "updated"}
    assert_whole(teammate, service)


def test_a_killed_run_is_resumed(project, service):
    service.inject(lambda: process.kill(), on=WRITE, skip=3, applied=True)
    with subprocess.Popen([*AA_MA, "sync"], cwd=project.root) as process:
        assert process.wait(120) != 0
    assert len(service.items) == 4
    assert project.ok("sync").endswith(": 3 unchanged, 4 created.\n")
    assert_whole(project, service)


@pytest.mark.parametrize("what", [PLAN, "demo/overview", "demo", "aa-ma sync record"])
def test_what_was_deleted_is_made_again(synced, service, what):
    service.delete(service.page(what) if "/" in what else service.folder(what))
    assert set(synced.sync().values()) <= {"created"}
    assert_whole(synced, service)


def test_a_page_deleted_during_the_run_is_made_again(synced, service):
    synced.change("# Demo", "# A demonstration")
    service.inject(lambda: service.delete(service.page(PLAN)), on=WRITE)
    assert synced.sync() == {PLAN: "created"}
    assert_whole(synced, service)


@pytest.mark.parametrize(
    ("service", "status"), [(ClickUp, 403), (ClickUp, 400), (Notion, 400)], indirect=["service"]
)
def test_a_refused_page_does_not_stop_the_others(project, service, status):
    service.inject(service.error(status, "Locked by an admin"), on=WRITE, skip=1)
    results = project.sync()
    assert results.pop(PLAN) == "failed" and set(results.values()) == {"created"}
    assert f"{status} Locked by an admin" in project.pages[PLAN]["error"]


def test_a_bad_token_stops_at_once_and_shows_nowhere(project, service, home, monkeypatch):
    monkeypatch.setenv(service.variable, "wrong-0123-value")
    done = project.run("sync", "--json")
    assert done.returncode == 1 and len(service.requests) == 1
    assert "401" in done.stderr and service.variable in done.stderr
    kept = (p.read_bytes() for top in (home, project.root) for p in top.rglob("*") if p.is_file())
    assert b"wrong-0123-value" not in b"".join(kept) + (done.stdout + done.stderr).encode()


@pytest.mark.parametrize("token", ["", "first-line\nsecond-line", "tökén-with-accents"])
def test_a_missing_or_malformed_token_is_not_sent_or_shown(project, service, monkeypatch, token):
    monkeypatch.setenv(service.variable, token)
    said = project.stopped()
    assert f"export {service.variable}" in said and "first-line" not in said and "tök" not in said
    assert service.requests == []


def test_a_redirect_is_not_followed(project, service):
    service.inject(Reply(307, headers={"Location": f"{service.url}/elsewhere"}))
    assert "307" in project.stopped() and len(service.requests) == 1


def test_a_reply_of_the_wrong_shape_is_not_taken_for_an_empty_one(synced, service):
    service.inject(Reply(200, {"surprise": True}), times=99)
    assert "unexpected reply" in synced.stopped() and service.writes() == []


def test_one_run_at_a_time(project, service):
    with lock.exclusive(project.root / ".aa-ma/sync.lock"):
        assert "another aa-ma call" in project.refused("sync")
    assert service.requests == []
