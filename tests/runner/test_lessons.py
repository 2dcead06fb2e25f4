"""The last agent of a finished run, which distils the task's lessons."""

import json

import pytest

from tests.memory.helpers import configure, notes, waiting

pytestmark = pytest.mark.slow

NOTE = {"title": "Close the cursor first", "body": "Else the import hangs."}
LESSON = "It hung because a cursor was open"
AGENT = f"""
if [ "$AA_MA_ROLE" = lessons ]; then result 0.25 "\\"result\\": $(cat "$OUT/answer")"; exit; fi
write; record --fact "{LESSON}"; result 1"""


@pytest.fixture
def learning(bench, home):
    configure(home, "memory", capture=True)
    bench.steps(1)
    bench.claude(AGENT)
    (bench.out / "answer").write_text(json.dumps(json.dumps({"notes": [NOTE]})))
    return bench


def test_a_finished_run_distils_once_and_says_what_it_cost(learning):
    said = learning.repo.ok("run").partition("\n\n")[2]
    assert learning.starts == ["1.1", "lessons"] and LESSON in learning.read("prompt-lessons-1")
    assert "finished" in said and "$1.25" in said
    assert "distilling the lessons: done (" in said and "$0.25): notes for you" in said
    assert [note.title for note in notes(learning.repo).values()] == [NOTE["title"]]
    assert learning.repo.git("status", "--short") == "?? .claude/dev/memory/"
    assert learning.run()["attempts"] == []
    learning.repo.ok("archive")
    assert waiting(learning.repo) == []


def test_a_bad_answer_loses_nothing_and_the_run_is_finished(learning):
    (learning.out / "answer").write_text('"I would rather not."')
    ran = learning.run()
    assert ran["outcome"] == "finished" and learning.starts == ["1.1", "lessons"]
    assert "aa-ma consolidate --task demo" in ran["notes"][-1]
    assert LESSON in str(waiting(learning.repo)) and notes(learning.repo) == {}


def test_no_agent_starts_past_the_cap(learning):
    ran = learning.run("--max-cost", "1")
    assert ran["outcome"] == "finished" and learning.starts == ["1.1"]
    assert "aa-ma consolidate --task demo" in ran["notes"][-1]


def test_no_agent_starts_for_a_task_with_nothing_to_teach(learning):
    learning.agent("finish")
    assert learning.run()["outcome"] == "finished" and learning.starts == ["1.1"]
