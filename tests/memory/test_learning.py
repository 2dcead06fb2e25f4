import pytest

from aa_ma.memory.api import Memory
from aa_ma.memory.notes import scopes
from tests.memory.helpers import AGENT, SECRET, add, add_agent, configure, notes, transcript
from tests.repo import Repo

LESSON = {"agent": "reviewer", "text": "Check error paths first.", "general": True}


@pytest.fixture
def agent(home):
    return add_agent(home)


@pytest.fixture
def turn(repo, home, model, tmp_path):
    """Learning is on. Each call adds an exchange to one session, and ends the turn."""
    configure(home, "learning", enabled=True)
    model.replies({"lessons": [LESSON]})
    said = []

    def take(event="Stop", exchanges=1, **options):
        for _ in range(exchanges):
            said.extend([f"ask {len(said)}. {SECRET}", f"answer {len(said)}."])
        return repo.hook(event, transcript_path=transcript(tmp_path / "t.jsonl", *said), **options)

    return take


def test_bullets_are_written_once_and_can_be_undone(repo, agent):
    add(repo, "Check error paths first", agent="reviewer")
    add(repo, "check error paths first.", agent="reviewer")
    add(repo, "Be brief", agent="reviewer")
    assert "+ " in repo.ok("learn", "--dry-run") and agent.read_bytes() == AGENT
    repo.ok("learn")
    assert "Up to date" in repo.ok("learn")
    text = agent.read_bytes()
    assert text.startswith(AGENT) and b"\n" not in text.replace(b"\r\n", b"")
    assert (text.count(b"error paths first"), text.count(b"Be brief")) == (1, 1)
    assert "error paths" in repo.ok("learn", "--log")
    repo.ok("learn", "--undo")
    assert agent.read_bytes() == AGENT
    repo.refused("learn", "--undo")


def test_undo_keeps_later_edits_and_the_bullet_stays_away(repo, agent):
    add(repo, "Check error paths first", agent="reviewer")
    repo.ok("learn")
    agent.write_bytes(agent.read_bytes() + b"Mine")
    repo.ok("learn", "--undo")
    repo.ok("learn")
    assert agent.read_bytes().endswith(b"Mine") and b"error paths" not in agent.read_bytes()


def test_the_block_is_capped(repo, agent, home):
    configure(home, "learning", max_bullets=2)
    add(repo, "Pinned rule", agent="reviewer", pinned=True)
    for n in range(3):
        add(repo, f"Rule {n}", agent="reviewer")
    repo.ok("learn")
    text = agent.read_text()
    assert text.count("\n- ") == 2 and "Pinned rule" in text and "Rule 2" in text


def test_a_projects_facts_reach_only_its_own_agents_and_only_if_asked(repo, agent):
    own = add_agent(repo.root)
    add(repo, "Read code.txt first", agent="reviewer")
    repo.write(".claude/dev/memory/cloned.md", "---\nagent: reviewer\n---\nFrom a clone")
    general = add(repo, "Check error paths first", agent="reviewer")
    update = {"title": "Errors", "body": "Our biggest buyer is Zeta.", "updates": general}
    Memory(repo.root).consolidate([update])
    assert "--project-agents" in repo.ok("learn") and own.read_bytes() == AGENT
    repo.ok("learn", "--project-agents")
    for words in ("code.txt", "From a clone", "Zeta"):
        assert words in own.read_text() and words not in agent.read_text()
    assert "error paths" in agent.read_text() and "error paths" not in own.read_text()


def test_what_gives_a_project_away(tmp_path):
    repo = Repo.create(tmp_path / "shopcart")
    repo.write("src/pay/card.py", "")
    project = Memory(repo.root).project
    private = ["ShopCart is slow", "see src/pay/", "db.corp is down", "mail a@b.example", SECRET]
    assert [words for words in private if not scopes.is_private(project, words)] == []
    general = ["Read README.md and/or the tests, e.g. first.", "Prefer pytest in a project."]
    assert [words for words in general if scopes.is_private(project, words)] == []


def test_it_is_off_by_default_and_a_clone_cannot_turn_it_on(repo, agent, model, tmp_path):
    repo.write(".claude/dev/aa-ma.toml", "[learning]\nenabled = true")
    for event in ("Stop", "SessionEnd"):
        repo.hook(event, transcript_path=transcript(tmp_path / "t.jsonl", "ask", "answer"))
    assert model.calls == [] and agent.read_bytes() == AGENT


def test_turns_are_batched_and_the_rest_goes_when_the_session_ends(repo, agent, model, turn):
    assert turn(exchanges=10) == {}
    first = model.calls[0]["prompt"]
    assert "answer 4." in first and "ask 4." not in first and SECRET not in first
    turn(), turn()
    assert len(model.calls) == 1
    turn("SessionEnd", exchanges=0), turn("SessionEnd", exchanges=0)
    assert len(model.calls) == 2
    assert "ask 20." in model.calls[1]["prompt"] and "ask 18." not in model.calls[1]["prompt"]
    assert agent.read_text().count(LESSON["text"]) == 1
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_failed_calls_count_towards_the_daily_cap(repo, agent, model, turn, home):
    configure(home, "learning", interval=0, daily_calls=2)
    model.replies("nonsense")
    assert [turn(), turn(), turn()] == [{}] * 3
    assert len(model.calls) == 2 and agent.read_bytes() == AGENT
    assert "holds no JSON" in repo.ok("learn", "--log") and "cap" in repo.ok("learn", "--log")


def test_it_cannot_trigger_itself(agent, model, turn):
    turn(env={"AA_MA_IN_MODEL_CALL": "1"})
    assert model.calls == []
    turn()
    turn("SessionEnd", env=model.calls[0]["env"])
    assert len(model.calls) == 1


def test_private_or_misdirected_lessons_are_left_out(repo, agent, model, turn):
    wrong = [{"general": False}, {"text": "Read code.txt first"}, {"agent": "../other"}]
    model.replies([LESSON | change for change in wrong])
    turn()
    assert len(model.calls) == 1 and notes(repo) == {} and agent.read_bytes() == AGENT


def test_what_was_undone_is_not_learned_again(repo, agent, model, turn):
    turn()
    repo.ok("learn", "--undo")
    turn("SessionEnd")
    assert len(model.calls) == 2 and agent.read_bytes() == AGENT
