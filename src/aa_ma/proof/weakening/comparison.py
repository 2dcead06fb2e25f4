"""Pair the tests of two revisions, and say what each old one lost."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator

from aa_ma.proof.weakening import assertions, syntax
from aa_ma.proof.weakening.assertions import Claim
from aa_ma.proof.weakening.syntax import Tokens
from aa_ma.proof.weakening.units import END, Check, Unit

Loss = tuple[str, str, str]  # the kind, what it was, what it is


def losses(old: list[Unit], new: list[Unit]) -> Iterator[tuple[Unit, Loss]]:
    pairs = _pair(old, new)
    former = {after: before for before, after in pairs.items()}
    unchanged = {unit for pair in pairs.items() if _is_unchanged(*pair) for unit in pair}
    for unit in (*old, *new):
        if unit in unchanged:
            unit.checks.clear()
        else:
            unit.finish()
    # Assertions that are new where they stand, and so may have been moved there.
    arrivals = {
        unit: _unmatched(former[unit], unit)[2] if unit in former else list(unit.checks)
        for unit in new
        if unit not in unchanged
    }
    for unit in old:
        if unit in pairs:
            found = _compare(unit, pairs[unit], arrivals)
        elif _is_renamed_module(unit, old, new, former):
            continue
        else:
            found = _missing(unit, new, arrivals)
        yield from ((unit, loss) for loss in found)
    _body.cache_clear()
    _changed_names.cache_clear()


def _is_renamed_module(
    gone: Unit, old: list[Unit], new: list[Unit], paired: Container[Unit]
) -> bool:
    """Whether Rust's `mod name;` followed its file, whose tests are compared on their own."""
    if gone.node.type != "mod_item":
        return False

    def has_file(module: Unit, units: list[Unit]) -> bool:
        return any(re.search(rf"(^|/){module.name}(/mod)?\.rs$", unit.path) for unit in units)

    modules = (unit for unit in new if unit.node.type == "mod_item" and unit not in paired)
    successors = (m for m in modules if m.skips().keys() <= gone.skips().keys())
    has_moved = has_file(gone, old) and not has_file(gone, new)
    return has_moved and any(has_file(module, new) for module in successors)


def _is_unchanged(old: Unit, new: Unit) -> bool:
    """Whether a test reads the same, and uses no variable from outside that changed."""
    if not (old.unread and new.unread) or (old.node.text, old.checks) != (
        new.node.text,
        new.checks,
    ):
        return False
    names = _changed_names(old.parent, new.parent)
    return not names or names.isdisjoint(re.findall(r"\w+", syntax.text(old.node)))


@functools.cache
def _changed_names(old: Unit, new: Unit) -> set[str]:
    names = {name for unit in old.lineage() for name in unit.variables}
    return {
        name for name in names if syntax.text(old.lookup(name)) != syntax.text(new.lookup(name))
    }


@functools.cache
def _body(unit: Unit) -> Tokens:
    if unit.role == "suite":
        return tuple(token for check in unit.checks for token in _words(check))
    return syntax.tokens(syntax.field(unit.node, "body") or unit.node)


def _words(check: Check) -> Tokens:
    return (check.claim.verb, *(token for side in check.claim.operands for token in side))


@functools.lru_cache(maxsize=1000)
def _bag(words: Tokens) -> set[tuple[str, int]]:
    counts = Counter(word for word in words if word not in ".=:[]")
    return {(word, nth) for word, count in counts.items() for nth in range(count)}


def _likeness(one: set[tuple[str, int]], other: set[tuple[str, int]]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _pair(old: list[Unit], new: list[Unit]) -> dict[Unit, Unit]:
    """Each old unit's successor: by name and text, by either, and then by likeness."""
    keys: list[Callable[[Unit], Hashable]] = [
        lambda unit: (unit.path, unit.title(), unit.node.text),
        lambda unit: (unit.name, unit.node.text),
        lambda unit: (unit.path, unit.title(), _body(unit)),
        lambda unit: (unit.name, _body(unit)),
        lambda unit: (unit.path, unit.title()),
        lambda unit: _body(unit),
    ]
    pairs: dict[Unit, Unit] = {}
    for key in keys:
        waiting = defaultdict(list)
        for unit in new if old else ():
            waiting[unit.role == "suite", key(unit)].append(unit)
        for unit in old:
            if same := waiting[unit.role == "suite", key(unit)]:
                pairs[unit] = same.pop(0)
        taken = set(pairs.values())
        old, new = [u for u in old if u not in pairs], [u for u in new if u not in taken]
    bags = {unit: _bag(_body(unit)) for unit in (*old, *new)} if old and new else {}
    scored = [
        (_likeness(bags[a], bags[b]) + 0.4 * (a.name == b.name), a, b)
        for a in old
        for b in new
        if a.role == b.role and (a.name == b.name or len(old) * len(new) < 40_000)
    ]
    for score, before, after in sorted(scored, key=lambda entry: -entry[0]):
        if score >= 0.7 and before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)
    return pairs


def _masked(check: Check, names: set[str]) -> Check:
    def mask(side: Tokens) -> Tokens:
        return tuple("variable" if token in names else token for token in side)

    claim = Claim(check.claim.verb, tuple(map(mask, check.claim.operands)))
    return check._replace(
        claim=claim, values=tuple(v._replace(tokens=mask(v.tokens)) for v in check.values)
    )


def _inlined(check: Check) -> Claim:
    """The claim, with each operand that is a variable replaced by its value."""
    values: dict[Tokens, Tokens] = {(value.name,): value.tokens for value in check.values}
    return Claim(check.claim.verb, tuple(values.get(side, side) for side in check.claim.operands))


def _identity(check: Check) -> Hashable:
    return check.claim, tuple(value.tokens for value in check.values)


def _unmatched(old: Unit, new: Unit) -> tuple[list[tuple[Check, Check]], list[Check], list[Check]]:
    """The assertions that both make, those of the old one only, and those of the new one only."""
    if old.checks == new.checks:
        return [], [], []
    names = [{name for each in unit.lineage() for name in each.variables} for unit in (old, new)]
    renamed = names[0] ^ names[1]
    gone, come = list(old.checks), list(new.checks)
    keys: list[Callable[[Check], Hashable]] = [
        lambda check: (_identity(check), check.guards),
        _identity,
        lambda check: _identity(_masked(check, renamed)),
        lambda check: check.claim,
        lambda check: _masked(check, renamed).claim,
        _inlined,
    ]
    kept = []
    for key in keys:
        waiting = defaultdict(list)
        for check in come:
            waiting[key(check)].append(check)
        found = [(c, same.pop(0) if (same := waiting[key(c)]) else None) for c in gone]
        kept += [(_masked(a, renamed), _masked(b, renamed)) for a, b in found if b]
        gone = [check for check, successor in found if not successor]
        come = [check for rest in waiting.values() for check in rest]
    return kept, gone, come


def _compare(old: Unit, new: Unit, arrivals: dict[Unit, list[Check]]) -> Iterator[Loss]:
    if old.role == "suite" and (lost := _lost_mixins(old, new)):
        yield "undiscovered", f"with the tests of {lost}", ""
    if old.role == "test":
        if _is_hidden(old, new):
            was, now = (f"{unit.path} {unit.title()}" for unit in (old, new))
            yield ("undiscovered", was, now) if was != now else ("undiscovered", "", "")
            return
        if marks := [mark for key, mark in new.skips().items() if key not in old.skips()]:
            yield "skipped", "", marks[0]
            return
        if _is_idle_coroutine(new) and not syntax.text(old.node).startswith("async"):
            yield "skipped", "", "async def, with nothing to run it"
            return
        if [check.claim for check in old.checks] == [END] and not _has_call(new) and _has_call(old):
            yield "assertion-dropped", "the body", ""
    if old.checks == new.checks:
        return
    kept, gone, come = _unmatched(old, new)
    gone = [check for check in gone if check.claim != END and not _moved(check, old, arrivals)]
    gone = [check for check in gone if not _extracted(check, come, arrivals)]
    renamed = set(old.variables) ^ set(new.variables)
    options = [
        (assertions.verdict(_masked(a, renamed).claim, _masked(b, renamed).claim), a, b)
        for a in gone
        for b in come[:200]
        if (a.claim.verb == "case") == (b.claim.verb == "case") and b.claim != END
    ]
    options.sort(key=lambda o: 0.3 * bool(o[0]) - _likeness(_bag(_words(o[1])), _bag(_words(o[2]))))
    for verdict, before, after in options:
        if before not in gone or after not in come:
            continue
        is_case = before.claim.verb == "case"
        if verdict and _likeness(_bag(_words(before)), _bag(_words(after))) < (
            0.5 if is_case else 0.2
        ):
            continue
        gone.remove(before)
        come.remove(after)
        if is_case and re.search(r"(?i)skip|xfail", " ".join({*_words(after)} - {*_words(before)})):
            yield "skipped", before.source, after.source
        elif verdict:
            kind = "assertion-loosened" if verdict == "loosened" else "expected-changed"
            yield kind, before.source, after.source
        else:
            kept.append((_masked(before, renamed), _masked(after, renamed)))
    for check in gone:
        yield (
            "case-removed" if check.claim.verb == "case" else "assertion-dropped",
            check.source,
            "",
        )
    for before, after in kept:
        yield from _surroundings(before, after)


def _lost_mixins(old: Unit, new: Unit) -> str:
    """The base classes that gave it tests, if no other came in their place."""
    was, now = (
        {syntax.text(base).partition("[")[0].rpartition(".")[2] for base in syntax.parts(bases)}
        for bases in (syntax.field(unit.node, "superclasses") for unit in (old, new))
    )
    lost = (name for name in sorted(was - now) if re.search(r"Tests$|Tests?Mixin$", name))
    return "" if now - was else ", ".join(lost)


def _is_hidden(old: Unit, new: Unit) -> bool:
    return new.role != "test" or new.discovery < old.discovery


def _is_idle_coroutine(unit: Unit) -> bool:
    """A Python test that awaits nothing, in a file that shows no sign of an event loop."""
    is_async = syntax.text(unit.node).startswith("async def")
    if not is_async or {"await", "async"} & set(_body(unit)):
        return False
    return not re.search("(?i)asyncio|anyio|trio", syntax.text(unit.lineage()[0].node))


def _has_call(unit: Unit) -> bool:
    body = syntax.field(unit.node, "body") or unit.node
    return any(re.match("call|new_|macro", node.type) for node in syntax.descendants(body))


def _surroundings(old: Check, new: Check) -> Iterator[Loss]:
    """What weakens an assertion that still reads the same."""
    added = Counter(g.kind for g in new.guards) - Counter(g.kind for g in old.guards)
    for kind in added:
        guards = [guard for guard in new.guards if guard.kind == kind]
        source = next((guard for guard in guards if guard not in old.guards), guards[0]).source
        if kind in ("skip", "exit"):
            yield "skipped" if kind == "skip" else "early-return", "", source
        else:
            yield "assertion-loosened", old.source, f"under {source}"
    if _inlined(old) == _inlined(new) and old.claim != new.claim:
        return
    by_name = {value.name: value for value in new.values}
    for at, was in enumerate(old.values):
        now = by_name.get(was.name, new.values[at] if len(old.values) == len(new.values) else was)
        is_operand = (was.name,) in old.claim.operands and assertions.is_data(was.tokens)
        if was.tokens != now.tokens and (is_operand or assertions.EXPECTED.search(was.name)):
            yield "expected-changed", f"{was.name} = {was.source}", f"{now.name} = {now.source}"


def _moved(check: Check, origin: Unit, arrivals: dict[Unit, list[Check]]) -> bool:
    """Whether the very assertion is now made by another test that runs."""
    for unit, checks in arrivals.items():
        for other in checks:
            if (
                _identity(other) == _identity(check)
                and len(other.guards) <= len(check.guards)
                and (unit.role == origin.role or check.claim.verb == "case")
                and unit.discovery >= origin.discovery
                and unit.skips().keys() <= origin.skips().keys()
                and (unit.path, unit.title()) != (origin.path, origin.title())
            ):
                checks.remove(other)
                return True
    return False


def _extracted(check: Check, come: list[Check], arrivals: dict[Unit, list[Check]]) -> bool:
    """Whether a helper that the test did not call before makes the assertion, with its values."""
    values = {token for token in _words(check) if syntax.is_literal(token)}
    return any(
        other.claim.verb == check.claim.verb and values <= {*_words(call), *_words(other)}
        for call in come
        for unit in arrivals
        if unit.role == "helper" and re.search(rf"\b{re.escape(unit.name)}!?\(", call.source)
        for other in unit.checks
    )


def _missing(old: Unit, new: list[Unit], arrivals: dict[Unit, list[Check]]) -> Iterator[Loss]:
    """A helper or suite may go: the calls and the tests that go with it are noticed."""
    checks = [check for check in old.checks if check.claim != END]
    is_script = (
        not old.parent and old.discovery == 2 and any(c.claim.verb != "case" for c in checks)
    )
    if not (old.role == "test" or is_script) or (
        checks and all(_moved(check, old, arrivals) for check in checks)
    ):
        return
    comments = (
        syntax.text(node)
        for unit in new
        if unit.path == old.path and not unit.parent
        for node in syntax.descendants(unit.node)
        if node.is_extra or (node.type == "string" and syntax.text(node).endswith(('"""', "'''")))
    )
    pattern = rf"(def |func |fn |\) |\(['\"`]){re.escape(old.name)}['\"`(]"
    is_comment = any(re.search(pattern, comment) for comment in comments)
    yield "commented-out" if is_comment else "deleted", old.name or old.path, ""
