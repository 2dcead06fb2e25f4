from datetime import date, timedelta

import pytest

from aa_ma.memory.api import Memory
from aa_ma.system.errors import AaMaError
from tests.memory.helpers import NOTES, add, notes


def text(title):
    return {"title": title, "body": f"About {title}."}


def test_every_action_keeps_links_whole_and_old_text(repo, model):
    a, b, c, d, e = (add(repo, f"Text {name}", tags=[name]) for name in "abcde")
    hub = add(repo, f"[[{a}|first]] [[{c}]] [[{d}|Text d]] [[{e}]]", title="Hub")
    model.replies(
        [
            {"action": "merge", "ids": [a, b], **text("ab")},
            {"action": "split", "id": c, "into": [text("c1"), text("c2")]},
            {"action": "rename", "id": d, "title": "Dee"},
            {"action": "retag", "id": d, "tags": ["new"]},
            {"action": "retire", "id": e, "reason": "obsolete"},
        ]
    )
    before = repo.snapshot()
    repo.ok("defrag", "--dry-run")
    assert repo.snapshot() == before
    repo.ok("defrag")
    live = {note.title: note for note in notes(repo).values()}
    assert sorted(live) == ["Dee", "Hub", "ab", "c1", "c2"]
    ab, c1, c2 = (live[title].id for title in ("ab", "c1", "c2"))
    assert notes(repo)[hub].body == f"[[{ab}|first]] [[{c1}]], [[{c2}]] [[{d}|Dee]] [[{e}]]"
    assert (live["ab"].tags, live["Dee"].tags, live["Dee"].id) == (["a", "b"], ["new"], d)
    assert live["Dee"].path.endswith(f"dee-{d}.md")
    assert [Memory(repo.root).read(old).body[-1] for old in (a, b, c, e)] == list("abce")
    assert Memory(repo.root).problems() == []


def test_a_bad_action_stops_them_all(repo):
    repo.write("src/a.py", "")
    a, b = add(repo, "Text a"), add(repo, "Text b", module="src")
    mine = add(repo, "Mine", personal=True)
    before = repo.snapshot()
    for ids in ([a, b], [a, mine], [a, "id__nosuch"]):
        merge = {"action": "merge", "ids": ids, **text("x")}
        with pytest.raises(AaMaError):
            Memory(repo.root).defrag([{"action": "rename", "id": a, "title": "New"}, merge])
    assert repo.snapshot() == before
    assert "Mine" not in repo.ok("defrag", "--prompt")
    assert "Mine" in repo.ok("defrag", "--prompt", "--personal")


def test_tiers_follow_use_age_and_pins(repo):
    ages = {"fresh": 1, "middle": 40, "old": 400, "used": 400, "once": 400, "pinned": 400}
    for name, days in ages.items():
        fields = f"created: {date.today() - timedelta(days)}\npinned: {name == 'pinned'}"
        repo.write(f"{NOTES}/{name}.md", f"---\n{fields}\n---\n# {name}\n")
    for name in ("used", "used", "used", "once"):
        Memory(repo.root).read(name)
    assert "3 hot, 2 warm, 1 cold" in repo.ok("defrag", "--tiers")
    expected = dict.fromkeys(["fresh", "used", "pinned"], "hot")
    for name, tier in (expected | {"middle": "warm", "once": "warm", "old": "cold"}).items():
        assert f"tier: {tier}" in (repo.root / NOTES / f"{name}.md").read_text()
    before = repo.snapshot()
    repo.ok("defrag", "--tiers")
    assert repo.snapshot() == before
