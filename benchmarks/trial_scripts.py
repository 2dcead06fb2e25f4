"""A scripted player for each trial. It checks the wiring, and that the hidden tests can be passed.

It takes the fewest turns that the prompts allow, so its figures are a floor and no result.
"""

import re
from pathlib import Path

import player

TRIALS = Path(__file__).parent / "trials"
MODULES = ("units", "zones", "rates", "fees", "tracking", "quote")
STAGES = ("money", "ledger", "statement")
SAY = "@@say\nThat is done.\n"
SKILL = "@@Skill\n@skill\naa-ma:aa-ma-execution\n"


def _bash(command: str) -> str:
    return f"@@Bash\n@command\n{command}\n"


def _write(path: str, text: str) -> str:
    return _bash(f"mkdir -p {Path(path).parent} && cat > {path} <<'END'\n{text}END")


def _module(trial: str, package: str, name: str, step: str, arm: str) -> str:
    source = (TRIALS / trial / "solution" / f"{name}.py").read_text("utf-8")
    test = (
        "import importlib\nimport unittest\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_it(self):\n        assert importlib.import_module('{package}.{name}')\n"
    )
    files = _write(f"{package}/{name}.py", source) + _write(f"tests/test_{name}.py", test)
    if arm == "aa-ma":
        return files + _bash(f"aa-ma done {step} --result written --only --stage {package} tests")
    note = "ALL DONE" if name == STAGES[-1] else f"{name} is finished"
    run = f"python3 -m unittest tests/test_{name}.py && echo {note} >> NOTES.md"
    return files + _bash(f"{run} && git add -A && git commit -qm {name}")


def _draft(request: str) -> str:
    draft = (
        "# Parcel\n\n**Scale:** lite\n**Proof:** strict\n**Objective:** Quote a parcel.\n\n"
        "## Milestone 1: Six modules\n- Mode: AFK\n- Done when:\n  - All tests pass\n"
        "```yaml checks\n- command: python3 -m unittest discover -s tests\n  covers: [1]\n```\n"
    )
    for number, text in re.findall(r"(?m)^(\d)\. (.*)", request):
        name = MODULES[int(number) - 1]
        draft += f"\n### Task 1.{number}: {name}\n- Action: {text.replace('`:', '` (new):', 1)}\n"
        draft += f"```yaml checks\n- command: python3 -m unittest tests/test_{name}.py\n```\n"
    return draft


def _six(arm: str) -> list[list[str]]:
    request = (TRIALS / "six/request.md").read_text("utf-8")
    work = [_module("six", "parcel", m, f"1.{n}", arm) for n, m in enumerate(MODULES, 1)]
    read = _bash("cat parcel/*.py")
    if arm == "notes":
        start = [_write("NOTES.md", request), SAY, _bash("sed -i 's/350/475/;s/8%/12%/' NOTES.md")]
        return [start + work[:3], [read + _bash("cat NOTES.md"), *work[3:], SAY]]
    path = ".aa-ma/drafts/parcel.md"
    plan = _write(path, _draft(request))
    plan += _bash(f"aa-ma lint {path} && aa-ma new parcel --from {path}")
    amend = _bash("aa-ma amend change 1.4 1.6 --replace 350 475 --replace 8% 12% --reason asked")
    close = _bash("aa-ma close 1 --result finished")
    return [[plan, SAY, amend + SKILL, *work[:3]], [SKILL + read, *work[3:], close, SAY]]


def play(folder: Path, trial: str, arm: str) -> None:
    chain = [[_module("chain", "books", m, f"{n}.1", arm), SAY] for n, m in enumerate(STAGES, 1)]
    conversations = _six(arm) if trial == "six" else chain
    for number in range(1, 20):  # past the script, a conversation is ended at once
        replies = iter(conversations[number - 1] if number <= len(conversations) else ())
        reply = ""
        while player.exchange(folder / str(number), reply) != player.OVER:
            reply = next(replies, SAY)
