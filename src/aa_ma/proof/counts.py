"""How many tests a check ran: from JUnit XML, or else from its runner's closing lines."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import files


class Counts(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


_WORDS = {
    **dict.fromkeys(("passed", "passing", "pass", "xpassed"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "error", "errors", "failures"), "failed"),
    **dict.fromkeys(("skipped", "skip", "xfailed", "pending", "todo", "ignored"), "skipped"),
}
# Lines that hold `N word` pairs.
_SUMMARY = re.compile(
    r"""(?mx) ^(?:
        =*\ ?(?:no\ tests\ ran|\d+\ (?:x?passed|x?failed|skipped|deselected|warning)[\w,\ ]*)
        \ in\ [\d.]+s\b.*  # pytest
      | \s*Tests:?\s+(?:\d+\ (?:passed|failed|skipped|todo|total)|no\ tests).*  # jest, vitest
      | No\ tests?\ (?:files\ )?found.*
      | \ +\d+\ (?:passing\ \(\w+\)|failing|pending)$  # mocha
      | test\ result:\ .*  # cargo
      | \s*Summary\ \[.*\]\ \d+\ tests?\ run:.*  # cargo-nextest
    )"""
)
_NODE = re.compile(r"(?m)^[#ℹ] (pass|fail|skipped|todo) +(\d+)$")
_UNITTEST = re.compile(r"(?m)^Ran (\d+) tests? in [\d.]+s\s+(?:OK|FAILED|NO TESTS RAN)(.*)")
_RSPEC = re.compile(r"(?m)^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?")
_MAVEN = re.compile(r"(?m)Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)$")
_GO_TEST = re.compile(r"(?m)^--- (PASS|FAIL|SKIP): ")
_GO_PACKAGE = re.compile(r"(?m)^(ok|FAIL|\?) *\t\S+\s+(?:[\d.]+s|\(cached\)|(?=\[no test))(.*)")


def of_reports(paths: Iterable[Path]) -> Counts | None:
    """None if there is no report, or one is not JUnit XML."""
    from xml.etree.ElementTree import ParseError

    from junitparser import JUnitXml, JUnitXmlError, TestSuite

    total: Counter[str] = Counter()
    for path in paths:
        try:
            report = JUnitXml.fromstring(files.read_bytes(path))
        except (ParseError, JUnitXmlError, SyntaxError):
            return None
        total["reports"] += 1
        # Node writes tests that are in no suite straight under the root.
        for case in TestSuite.fromelem(report._elem):  # type: ignore[no-untyped-call]
            total["passed" if case.is_passed else "skipped" if case.is_skipped else "failed"] += 1
    return _counts(total) if total else None


def _counts(total: Counter[str]) -> Counts:
    return Counts(total["passed"], total["failed"], total["skipped"])


def of_output(output: str) -> Counts | None:
    """The sum over all the runs that the output closes. None if no known runner wrote it."""
    found = [_in_words(line) for line in _SUMMARY.findall(output)]
    found += [_in_words(f"{number} {word}") for word, number in _NODE.findall(output)]
    for ran, rest in _UNITTEST.findall(output):
        pairs = re.findall(
            r"(?:\(|, )(?:expected )?(\w+)=(\d+)", rest.replace("d failures", "d skip")
        )
        _, failed, skipped = _in_words(" ".join(f"{number} {word}" for word, number in pairs))
        found.append(_of_total(ran, failed, skipped))
    found += [_of_total(ran, int(bad), int(off or 0)) for ran, bad, off in _RSPEC.findall(output)]
    for ran, failures, errors, skips in _MAVEN.findall(output):
        found.append(_of_total(ran, int(failures) + int(errors), int(skips)))
    found += _of_go(output)
    return Counts(*map(sum, zip(*found, strict=True))) if found else None


def _in_words(line: str) -> Counts:
    total: Counter[str] = Counter()
    for number, word in re.findall(r"(\d+) ([a-z]+)", line):
        total[_WORDS.get(word, "")] += int(number)
    return _counts(total)


def _of_total(ran: str, failed: int, skipped: int) -> Counts:
    return Counts(max(0, int(ran) - failed - skipped), failed, skipped)


def _of_go(output: str) -> list[Counts]:
    """Without `-v`, Go names only packages, so each counts as one test."""
    if "=== RUN" in output:
        return [_in_words(f"1 {word.lower()}") for word in _GO_TEST.findall(output)]
    return [
        Counts(int(word == "ok" and "[no test" not in rest), int(word == "FAIL"))
        for word, rest in _GO_PACKAGE.findall(output)
    ]
