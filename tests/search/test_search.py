import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.search import passages, results
from aa_ma.system.project import Project
from tests.repo import SHARED, needs_shared

NOTES = ".claude/dev/memory"
ROADMAP = "## Milestone 1: One\n### Task 1.1: Step\n- Status: PENDING\n"


def hits(repo, *args):
    return repo.json("search", *args)["hits"]


def names(repo, *args):
    return [hit["path"].rpartition("/")[2].removesuffix(".md") for hit in hits(repo, *args)]


def write_notes(repo, **notes):
    for name, text in notes.items():
        repo.write(f"{NOTES}/{name}.md", text)


def test_a_hit_is_a_section_with_its_file_and_line(repo):
    repo.old_task("shop", ROADMAP)
    plan = "# Plan\n\n## Cache\nEntries are evicted hourly.\n\n## Queue\nJobs retry.\n"
    repo.write(repo.path("plan", "shop"), plan)
    assert hits(repo, "When does eviction of zebras happen?") == [
        {
            "path": ".claude/dev/active/shop/shop-plan.md",
            "line": 1,
            "task": "shop",
            "kind": "plan",
            "heading": "Cache",
            "superseded": False,
            "text": "# Plan\n\n## Cache\nEntries are evicted hourly.",
        }
    ]
    assert repo.ok("search", "retrying zebra") == (
        ".claude/dev/active/shop/shop-plan.md:6-7 Queue\n"
        "  Jobs retry.\n"
        "Words that no passage holds: zebra\n"
    )


def test_filters(repo):
    for name in ("open", "shelved"):
        repo.old_task(name, ROADMAP + "walrus\n")
    repo.write(repo.path("provenance", "shelved"), "[2025-01-01T10:00:00Z] TASK PAUSED\n")
    repo.write(".claude/dev/completed/old/reference.md", "- walrus\n")
    repo.write(".claude/dev/completed/old/retro-2025-01-01.md", "walrus\n")
    write_notes(repo, animal="walrus\n")

    def found(*args):
        return {(hit["task"], hit["kind"]) for hit in hits(repo, "walrus", *args)}

    old = {("old", "reference"), ("old", "other")}
    assert found() == {("open", "tasks"), ("shelved", "tasks"), (None, "note")}
    assert found("--all") == found() | old
    assert found("--task", "old") == found("--state", "completed") == old
    assert found("--state", "paused") == {("shelved", "tasks")}
    assert found("--all", "--kind", "note", "--kind", "other") == {(None, "note"), ("old", "other")}
    assert len(hits(repo, "walrus", "--limit", "2")) == 2
    assert "--all adds them" in repo.ok("search", "walrus")
    assert "no task named" in repo.refused("search", "walrus", "--task", "nope")


def test_each_phrasing_gets_its_best_hit_through(repo):
    write_notes(repo, **{f"login{n}": f"login session cookie {n}" for n in range(9)})
    write_notes(repo, lone="credentials are rotated", both="login session cookie expiry")
    found = names(repo, "login session cookie", "--limit", "4", "rotate keys", "expiry time")
    assert found[0] == "both" and "lone" in found


def test_a_superseded_fact_is_marked_and_follows_its_replacement(demo):
    demo.ok("fact", "The staging port is 8080")
    demo.ok("fact", "Since the move, staging listens on port <b>9090", "--supersedes", "8080")
    demo.ok("fact", "The staging freeze holds", "--valid-until", "2099-01-01")
    demo.edit("reference", "2099-01-01", "2001-01-01")
    new, *old = hits(demo, "staging port", "--kind", "reference")
    assert "<b>9090" in new["text"] and "<!--" not in new["text"] and not new["superseded"]
    assert "8080" not in new["text"] and "8080" in old[0]["text"]
    assert [hit["superseded"] for hit in old] == [True, True]
    assert "[SUPERSEDED]" in demo.ok("search", "8080")


def test_an_unmarked_copy_left_by_a_merge_is_superseded_too(demo):
    demo.ok("fact", "The port is 8080")
    copy = demo.read("reference").splitlines()[-1]
    demo.ok("fact", "The port is 9090", "--supersedes", "8080")
    demo.write(demo.path("reference"), f"{demo.read('reference')}{copy}\n")
    assert {hit["superseded"] for hit in hits(demo, "8080", "--kind", "reference")} == {True}


def test_notes_are_found_by_title_tag_and_id_and_old_ones_come_last(repo, home):
    write_notes(
        repo,
        old="---\nsuperseded_by: [id__AbCdEf]\n---\nDeploy on Friday.\n",
        new="---\nid: id__AbCdEf\ntitle: Shipping\ntags: [ops]\n---\n\nWe deploy on any weekday.\n",
    )
    assert [(h["line"], h["superseded"]) for h in hits(repo, "deploy")] == [(7, False), (4, True)]
    assert names(repo, "shipping") == names(repo, "ops") == names(repo, "id__AbCdEf") == ["new"]
    personal = home / ".local/share/aa-ma/notes/mine.md"
    personal.parent.mkdir(parents=True)
    personal.write_text("I like tabs.")
    assert hits(repo, "tabs")[0]["path"] == personal.as_posix()


TEXTS = {
    "snake": "Set max_retry_count in the client.",
    "apart": "Count each retry, up to a max.",
    "camel": "See parseHTTPHeader for that.",
    "flag": "Pass --no-verify to skip it.",
    "chinese": "我们使用Redis作为缓存数据库。",
    "japanese": "認証トークンは毎日更新されます。",
    "korean": "데이터베이스를 매일 백업합니다",
    "thai": "ระบบสำรองข้อมูลทุกวัน",
    "hindi": "यह किताब नई है",
    "russian": "Настройки очереди лежат здесь",
    "french": "Le déploiement échoue à la Straße",
    "emoji": "⚠️careful",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("max_retry_count", "snake"),
        ("maxRetryCount", "snake"),
        ("parseHTTPHeader()", "camel"),
        ("parsehttpheader", "camel"),
        ("http header", "camel"),
        ("--no-verify", "flag"),
        ("缓存在哪里", "chinese"),
        ("库", "chinese"),
        ("redis", "chinese"),
        ("トークン", "japanese"),
        ("데이터베이스", "korean"),
        ("ข้อมูล", "thai"),
        ("किताब", "hindi"),
        ("ОЧЕРЕДЬ", "russian"),
        ("deploiement", "french"),
        ("strasse", "french"),
        ("careful", "emoji"),
    ],
)
def test_identifiers_and_other_languages(repo, query, expected):
    write_notes(repo, **TEXTS)
    assert names(repo, query)[0] == expected


def test_punctuation_is_never_syntax(repo):
    write_notes(repo, one="near and not walrus")
    for query in ('"walrus', "NEAR(walrus", "body:walrus*", "-walrus", "AND", "^walrus OR"):
        assert names(repo, query) == ["one"]
    assert hits(repo, "?!*") == hits(repo, "") == []
    assert repo.run("search", "walrus", "--limt", "3").returncode == 2
    assert repo.run("search").returncode == 2
    assert "walrus" in repo.ok("search", "--", "--walrus", "--other")


@settings(max_examples=60)
@given(query=st.text(st.characters() | st.sampled_from("\"'*():^-+ \0\udc80")))
def test_no_query_is_an_error(repo, query):
    write_notes(repo, one="walrus")
    found = results.search(Project(repo.root), results.Request([f"walrus {query}"]), print)
    assert [hit.text for hit in found.hits] == ["walrus"]


LINES = st.sampled_from(["", "# A", "## B", "- c", "  - d", "> e", "```", "| f |", "<!-- g -->"])
LONG = st.builds(lambda n, gap: gap.join(map(str, range(n))), st.integers(1, 900), st.just(" "))


@settings(max_examples=80)
@given(st.lists(LINES | LONG | st.just("x" * 2500), max_size=25))
def test_passages_are_short_lose_nothing_and_say_where_they_are(lines):
    seen = [set() for _ in lines]
    for passage in passages.of_markdown("\n".join(lines)):
        assert 0 < len(passage.text) <= 1200
        for number, piece in enumerate(passage.text.split("\n"), passage.line - 1):
            assert piece in lines[number]
            seen[number].update(word[:50] for word in piece.split())
    assert seen == [{word[:50] for word in line.split()} for line in lines]


def test_text_shows_the_matching_part_of_a_long_passage(repo):
    filler = "Nothing of interest is said here. " * 15
    write_notes(repo, long=f"{filler}The walrus limit is 42. {filler}THE END")
    short = repo.ok("search", "walrus limits")
    assert "The walrus limit is 42." in short and len(short) < 550
    assert "THE END" in repo.ok("search", "walrus", "--full")


@needs_shared
def test_keyword_questions_over_real_tasks(repo):
    repo.add_corpus()
    cases = json.loads((SHARED / "cases/questions.json").read_text("utf-8"))
    right = [
        any(case["needle"] in hit["text"] for hit in hits(repo, case["q"], "--all", "--limit=5"))
        for case in cases
        if case["kind"] == "keyword"
    ]
    assert sum(right) >= 0.9 * len(right) > 0
