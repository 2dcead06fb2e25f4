"""Runs a check, and judges its exit code, its output and the tests that it ran."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from aa_ma.proof import check_script, counts
from aa_ma.proof.counts import Counts
from aa_ma.system import processes, redact
from aa_ma.system.config import Section
from aa_ma.system.processes import Ran
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks.model import Check

_MATCH_SECONDS = 3
_SEARCH = "import json, re, sys; sys.exit(not re.search(*json.load(sys.stdin), re.M))"
_TELLING = re.compile(r"(?i)\b(?:fail(?:ed|ure)?|error|assert\w*|panic|exception)\b|Error\b|^E ")
_OUR_REPORT = re.compile(r"(?m)^-+ generated xml file: .*aa-ma-junit\.xml -+\n")
_SCRIPT_BYTES = 64 * 1024
_HARMLESS_PATHS = re.compile(r"(?m)^#!.*|/dev/(?:null|std\w+)")
_OUTSIDE = re.compile(
    r"""(?:^|[\s"'=<(])(?:/\w|~/|\.\./)|\w://|\$\{?[A-Z_]{2}|\b(?:environ|getenv|process\.env)\b"""
    r"|\b(?:curl|wget|ssh|nc|psql|mysql|redis-cli|docker|kubectl|aws|gcloud|gh|date)\s"
)


class CheckSettings(NamedTuple):
    timeout: float = 600  # seconds, for a check that sets none


CHECKS = Section("checks", CheckSettings, limits={"timeout": (0.1, 86_400)})


class Outcome(NamedTuple):
    check: Check
    fault: str = ""  # "" if it passed
    output: str = ""
    exit_code: int | None = None
    seconds: float = 0
    tests: str = ""  # how many passed, failed and were skipped
    flaw: str = ""  # a hidden failure, or that no test ran: the fault, under strict proof
    reused: bool = False
    proof: str = ""  # ties a pass to this check and this tree
    is_reusable: bool = True
    before: str = ""  # how it does on the code from before the milestone
    code: str = ""  # a digest of the committed code that `before` was compared with

    def __str__(self) -> str:
        if self.fault:
            return f"FAIL {self.check.name}: {self.fault}\n$ {self.check.command}\n{self.output}"
        how = "reused: the tree is unchanged" if self.reused else f"{self.seconds:.1f}s"
        return f"pass {self.check.name.strip()} ({'; '.join(filter(None, [how, self.tests]))})"


class _Run(NamedTuple):
    ran: Ran
    counts: Counts | None
    hidden: str  # a failure that the exit code does not show


class CheckRunner:
    """Runs checks in the project, or in a copy of it at `folder`."""

    def __init__(
        self,
        project: Project,
        *,
        is_strict: bool,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.is_strict = is_strict
        self._project, self._folder, self._env = project, folder or project.root, env or {}
        self._runs: dict[tuple[str, str, str], _Run] = {}

    def run(self, check: Check, *, share: bool = False) -> Outcome:
        """With `share`, a command that has been run is judged by that run."""
        folder, key = self._folder / check.cwd, (check.command, check.cwd, check.report)
        if not folder.is_dir() or not folder.resolve().is_relative_to(self._folder):
            return Outcome(check, f"its cwd, {check.cwd}, is no folder in the project", exit_code=1)
        if not share or key not in self._runs:
            self._runs[key] = self._execute(check, folder)
        ran, found, _ = run = self._runs[key]
        fault = _fault(check, ran)
        flaw = "" if fault or check.exit_code else _flaw(check, run)
        fault = fault or (flaw if self.is_strict else "")
        output, tests = excerpt(ran) if fault else "", str(found) if found else ""
        return Outcome(check, fault, output, ran.exit_code, ran.seconds, tests, flaw)

    def _execute(self, check: Check, folder: Path) -> _Run:
        command = check.command.replace(str(self._project.root), str(self._folder))
        watched, old_reports = check_script.watches(command), _reports(check, folder)
        with tempfile.TemporaryDirectory(prefix="aa-ma-") as temp:
            log, report = Path(temp, "failures"), Path(temp, "aa-ma-junit.xml")
            env = {**os.environ, **self._env, **self._pytest_options(check, report)}
            timeout = check.timeout or CHECKS.load(self._project).timeout
            script = check_script.exclusions(command, _source(self._project, check))
            script += check_script.watching(command, watched, log)
            ran = processes.run(script, folder, timeout, env=env)
            ran = ran._replace(stdout=_OUR_REPORT.sub("", ran.stdout))
            written = [path for path, _ in _reports(check, folder) - old_reports]
            written += [report] if report.exists() else []
            compares = check.expected is not None or bool(check.expected_pattern)
            hidden = check_script.hidden_failure(watched, log, compares_output=compares)
            return _Run(ran, _counts(check, written, ran), hidden)

    def _pytest_options(self, check: Check, report: Path) -> dict[str, str]:
        """Any pytest that the command starts, however deep, then writes a report for us."""
        if not self.is_strict or check.report or "junit" in check.command:
            return {}
        ours = shlex.quote(f"--junitxml={report.as_posix()}")
        return {"PYTEST_ADDOPTS": f"{ours} {os.environ.get('PYTEST_ADDOPTS', '')}"}


def _reports(check: Check, folder: Path) -> set[tuple[Path, int]]:
    """With their times, so that one from an earlier run is not taken for this one's."""
    found = folder.glob(check.report) if check.report else ()
    return {(path, path.stat().st_mtime_ns) for path in found if path.is_file()}


def _counts(check: Check, reports: list[Path], ran: Ran) -> Counts | None:
    reported = counts.of_reports(reports) if reports else None
    if check.report:
        return reported
    # Of several pytest runs in one command, the report holds only the last.
    printed = counts.of_output(printable(f"{ran.stdout}\n{ran.stderr}"))
    return max(filter(None, [reported, printed]), key=sum, default=None)


def _flaw(check: Check, run: _Run) -> str:
    """Why an exit code of 0 shows nothing, or ""."""
    if run.hidden:
        return run.hidden
    if run.counts is None:
        return f"nothing ran: it wrote no JUnit XML to {check.report}" if check.report else ""
    if run.counts.failed and check_script.expects_failure(check.command):
        return ""
    if run.counts.failed:
        return f"its exit code hides failed tests ({run.counts})"
    return "" if run.counts.passed else f"nothing ran ({run.counts})"


def _named_paths(project: Project, check: Check) -> list[Path]:
    words = re.findall(r"[\w./-]{1,200}", _HARMLESS_PATHS.sub("", check.command))
    return [project.root / check.cwd / word for word in words]


def _source(project: Project, check: Check) -> str:
    """Its command, and the project's scripts that the command names."""
    paths = (
        path for path in _named_paths(project, check) if project.holds(path) and path.is_file()
    )
    scripts = (path.read_bytes() for path in paths if path.stat().st_size < _SCRIPT_BYTES)
    return "\n".join([check.command, *(script.decode(errors="replace") for script in scripts)])


def reaches_outside(project: Project, check: Check) -> bool:
    """Whether it may read what is not in the repository."""
    if not all(map(project.holds, _named_paths(project, check))):
        return True
    return bool(_OUTSIDE.search(_HARMLESS_PATHS.sub("", _source(project, check))))


def _fault(check: Check, ran: Ran) -> str:
    """Why it failed, or ""."""
    if ran.exit_code is None:
        return f"timed out after {ran.seconds:.0f}s"
    if ran.exit_code != check.exit_code:
        return f"exit code {ran.exit_code}, expected {check.exit_code}"
    output = printable(ran.stdout).strip()
    if check.expected is not None and output != check.expected.strip():
        return f"output is not {shorten(check.expected, 100)!r}"
    pattern = (check.expected_pattern or "").rstrip("\n")  # a YAML block ends in a line break
    return _pattern_fault(pattern, output) if pattern else ""


def _pattern_fault(pattern: str, output: str) -> str:
    # In another process, because nothing else can stop a search that never ends.
    command = [sys.executable, "-I", "-S", "-c", _SEARCH]
    given = json.dumps([pattern, output]).encode()
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=_MATCH_SECONDS)
    except subprocess.TimeoutExpired:
        return f"expected_pattern took over {_MATCH_SECONDS}s to match; simplify it"
    return f"output does not match /{shorten(pattern, 100)}/" if done.returncode else ""


def excerpt(ran: Ran) -> str:
    """The end of each stream, after the first earlier lines that speak of a failure."""
    shown: list[str] = []
    for stream in (ran.stdout, ran.stderr):
        lines = [line for line in redact.mask(printable(stream)).splitlines() if line.strip()]
        telling = [line for line in lines[:-12] if _TELLING.search(line, 0, 200)][:8]
        shown += telling + ["…"] * (len(lines) > 12) + lines[-12:]
    return "\n".join(line[:200] for line in shown)
