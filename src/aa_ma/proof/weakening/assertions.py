"""Assertions of any test library in one form, a verb and its operands, and what a change means."""

import re
from collections import Counter
from typing import NamedTuple

from tree_sitter import Node

from aa_ma.proof.weakening import syntax
from aa_ma.proof.weakening.syntax import Link, Tokens, bare, field, is_literal, parts, text, tokens


class Claim(NamedTuple):
    verb: str
    operands: tuple[Tokens, ...] = ()


EXPECTED = re.compile(r"^exp([A-Z_]|$)|(?i:expect|want|golden)|^diff$")
_NAMES = re.compile(
    r"_*(debug_|prop_)?(assert|[cC]heck|[vV]erify|expect|Assert|ensure|should[A-Z_])"
    r"|(raises|warns|deprecated_call|unwrap_err)$"
)
_FLUENT = {"expect", "Expect", "expectTypeOf", "assert_that", "assertThat"}
_OWNERS = {"assert", "require", "Assert", "Require", "should"}
_TESTIFY = re.compile(
    r"(Not|No)?(Equal\w*|Nil|Error\w*|True|False|Len|Contains|Empty|Zero|Panics\w*|InDelta)f?$"
)
_CONTEXT = re.compile(
    r"(not|strict|deep|loose)?(is|ok|true|false|equal|same|match|has|throw|reject|resolve"
    r"|like|regex|snapshot|type|error|iferror|assert|doesnot|plan|truthy|falsy|$)"
)
_FAILURE = re.compile(
    r"(\w+\.(Error|Fatal|Fail)(f|Now)?\(.|\w+\.Fail(Now)?\(|(\w+\.)?fail\(|raise AssertionError"
    r"|(panic|unreachable)!|return done\(\w|done\(new )",
    re.S,
)
_FILLER = {"to", "be", "been", "is", "that", "have", "and", "a", "an", "soft", "To", "Should"}
# A verb, how many operands come before the message, an operand that it implies, and its spellings.
_VERBS = (
    ("same", 2, "", r"|is|same|exactly|(deep)?strict(deep)?(equal|same)"),
    ("equal", 2, "", r"eq|eql|equals|(deep|list|dict|tuple|set|sequence|multiline)?equal"),
    ("not equal", 2, "", r"ne"),
    ("same", 1, "nil", r"none|isnone|nil|null|isnull|noerror|iferror"),
    ("not same", 1, "nil", r"error"),
    ("true", 1, "", r"true|ok|truthy"),
    ("not true", 1, "", r"false|falsy"),
    ("in", 2, "", r"in"),
    ("<", 2, "", r"less|lessthan|below"),
    (">", 2, "", r"greater|greaterthan|above"),
    ("<=", 2, "", r"less(than)?(or)?equal"),
    (">=", 2, "", r"greater(than)?(or)?equal"),
    ("raises", 9, "", r"raises(regex)?|throws?(error)?"),
)
_OPERATORS = {
    **{"==": "equal", "!=": "not equal", "===": "same", "!==": "not same", "is": "same"},
    **{"is not": "not same", "in": "in", "not in": "not in", "<": "<", ">": ">"},
    **{"<=": "<=", ">=": ">="},
}
_LABELS = {"name", "id", "desc", "description", "title", "label", "doc", "comment", "scenario"}
_OPPOSITES = {"<": ">=", ">": "<=", "<=": ">", ">=": "<"}
_STRENGTH = {"same": 3, "equal": 2, "true": 0, "not same": 0, "not equal": 0, "defined": 0}
_BROAD = {"Exception", "BaseException", "Error", "any", "anything", "ANY", "Anything", "_"}
_TOLERANT = {"approx", "abs", "rel", "delta", "atol", "rtol", "abs_tol", "rel_tol", "epsilon"}
_LOSSY = {
    *(*_BROAD, *_TOLERANT, "or", "||", "&&", "if", "?", "??", "not", "!", "some", "bool"),
    *("round", "len", "length", "set", "sorted", "sort", "min", "max", "type", "typeof"),
    *("lower", "toLowerCase", "strip", "trim", "objectContaining", "unwrap_or", ".."),
}


def is_failure(node: Node) -> bool:
    """Whether this statement or call fails the test outright."""
    return bool(_FAILURE.match(text(node)))


def of_condition(node: Node, holds: bool = True) -> list[Claim]:
    """What is claimed by a condition that must hold, or must not."""
    node = bare(node)
    sides = parts(node)
    operator = " ".join(" ".join(text(c) for c in node.children if not c.is_named).split())
    if operator in ("not", "!") and len(sides) == 1:
        return of_condition(sides[0], not holds)
    if operator in (("and", "&&") if holds else ("or", "||")):
        return [claim for side in sides for claim in of_condition(side, holds)]
    if operator in _OPERATORS and len(sides) == 2:
        return [_claim(_OPERATORS[operator], [tokens(side) for side in sides], holds)]
    signs = operator.split()
    if holds and len(signs) == len(sides) - 1 > 1 and set(signs) <= set(_OPERATORS):  # a < b < c
        steps = zip(signs, sides, sides[1:], strict=False)
        return [_claim(_OPERATORS[sign], [tokens(a), tokens(b)]) for sign, a, b in steps]
    name, given = syntax.chain(node)[-1]
    if given and len(given) == 2 and name in ("DeepEqual", "Equal", "isinstance"):
        verb = name if name == "isinstance" else "equal"
        return [_claim(verb, [tokens(side) for side in given], holds)]
    return [_claim("true", [tokens(node)], holds)]


def _claim(verb: str, operands: list[Tokens], holds: bool = True) -> Claim:
    if not holds:
        verb = _OPPOSITES.get(verb) or f"not {verb}".removeprefix("not not ")
    operands = [("nil",) if side in (("None",), ("null",)) else side for side in operands]
    if ("nil",) in operands:
        verb = re.sub(r"^(not )?equal$", r"\1same", verb)
    return Claim(verb, tuple(operands))


def operand(node: Node) -> Tokens:
    """A callback is no value: the assertions in it are read on their own."""
    return ("callback",) if bare(node).type in syntax.FUNCTIONS else tokens(node)


def of_call(links: list[Link], language: str, helpers: set[str]) -> list[Claim]:
    """What a call such as `assertEqual(a, b)` or `expect(a).toBe(b)` claims, if anything."""
    names = [name for name, _ in links]
    name, given = links[-1]
    if is_fluent(links):
        start = names.index("should", 1) if "should" in names[1:] else 0
        subject = [tuple(names[:start])] if start else []
        nodes = [n for word, some in links for n in (some or [])[: 1 if word == "expect" else None]]
        words = [word for word in names[start + 1 :] if word not in _FILLER]
        verb = "".join(re.sub(r"^to(Be|Have)?", "", word) for word in words if word != "not")
        verb = "same" if words[-1:] == ["toBe"] and not verb else verb or "nothing"
        return _named(verb, nodes, subject, holds="not" not in words)
    if given is None or (language == "rust" and name == "expect"):
        return []
    owner = names[-2] if len(names) > 1 else ""
    if language == "go":
        given, takes_test = [n for n in given if text(n) not in ("t", "tb")], given
        is_assertion = takes_test != given or bool(
            len(names) > 1 and given and _TESTIFY.match(name)
        )
        is_assertion = is_assertion or names == ["m", "Run"]
    else:
        is_assertion = names[0] in ("t", "tap") and bool(owner and _CONTEXT.match(name.lower()))
        is_assertion = is_assertion and language not in ("python", "rust")
    is_helper = name in helpers and owner in ("", "self", "this", "cls", "s", "suite")
    if not (is_assertion or is_helper or owner in _OWNERS or _NAMES.match(name)):
        return []
    if name in ("assert", "debug_assert", "prop_assert", "ensure"):
        name = "true"
    is_mock = name.startswith(("assert_called", "assert_not_", "assert_awaited", "assert_any"))
    subject = [tuple(names[:-1])] if is_mock else []
    return _named(re.sub(r"^(debug_|prop_)?assert_?", "", name), given, subject)


def is_fluent(links: list[Link]) -> bool:
    """Whether the whole chain is one assertion: `expect(a).toBe(b)`, `a.should.equal(b)`."""
    names = [name for name, _ in links]
    is_called = links[0][1] is not None or names[1:2] == ["soft"]
    return "should" in names[1:-1] or (is_called and names[0] in _FLUENT)


def _named(name: str, given: list[Node], subject: list[Tokens], holds: bool = True) -> list[Claim]:
    word = name.lower().replace("_", "")
    if "not" in word:
        word, holds = word.replace("not", "", 1), not holds
    operands = subject + [operand(node) for node in given]
    for verb, count, implied, spellings in _VERBS:
        if re.fullmatch(f"({spellings})f?", word) and len(operands) >= count % 9:
            if verb.endswith("true") and not subject:
                return of_condition(given[0], holds == (verb == "true"))
            return [_claim(verb, operands[:count] + [(implied,)] * bool(implied), holds)]
    return [_claim(word, operands, holds)]


def of_case(node: Node) -> Claim:
    """A row of a table. Its label is not part of what it claims."""
    node = bare(node)
    if node.type == "keyed_element":
        node = bare(parts(node)[-1]) if text(node).endswith("}") else node
    inner = field(node, "arguments", "body") or node
    is_row = re.search("tuple|list|array|object|dictionary|literal_value|arguments", inner.type)
    cells = [tokens(cell) for cell in parts(inner)] if is_row else []
    named = [cell for cell in cells if cell[1:2] in ((":",), ("=",))]
    kept = [cell for cell in cells if cell not in named]
    kept += sorted(cell for cell in named if cell[0].lower() not in _LABELS)
    return Claim("case", tuple(kept or [tokens(node)]))


def is_data(side: Tokens) -> bool:
    """Whether it is a value written out, and not something that is computed."""
    words = [
        word
        for word, after in zip(side, (*side[1:], ""), strict=False)
        if word.isidentifier() and not is_literal(word) and after not in (":", "=")
    ]
    return all(w[0].isupper() or w in ("vec", "new", "string", "int", "byte") for w in words)


def verdict(old: Claim, new: Claim) -> str:
    """Empty if the new claim asks at least as much as the old, else "loosened" or "rewritten"."""
    before = Counter(token for side in old.operands for token in side)
    after = Counter(token for side in new.operands for token in side)
    lost, gained = before - after, after - before
    sides = new.operands
    if old.verb != "case" and len(sides) == 2 and sides[0] == sides[1]:
        return "loosened"
    if old.verb != new.verb:
        if (old.verb, new.verb) in (("<=", "<"), (">=", ">")) and old.operands == sides:
            return ""
        was, now = (_STRENGTH.get(claim.verb, 1) for claim in (old, new))
        if now <= was or now < 2:
            return "loosened"
        if was < 2:  # equality now pins down the same subject
            kept = any(_within(a, b) or _within(b, a) for a in old.operands for b in sides
                       if not is_data(a) and not is_data(b))  # fmt: skip
            flips = old.verb.startswith("not ") and not lost
            return "" if kept and not flips and not _LOSSY & set(gained) - {"len"} else "rewritten"
    if _LOSSY & set(gained) and old.verb != "case":
        return "loosened"
    if (direction := _bound(old, new)) is not None:
        return "" if direction else "loosened"
    gone = list((Counter(old.operands) - Counter(sides)).elements())
    come = list((Counter(sides) - Counter(old.operands)).elements())
    if not gone:
        is_symmetric = old.verb in ("same", "equal", "not same", "not equal")
        in_order = _within(old.operands, sides)
        return "" if is_symmetric or (in_order and not _has_places(old.verb)) else "rewritten"
    if len(come) < len(gone):
        return "loosened" if old.verb != "case" else "rewritten"
    if set(lost) <= _BROAD | _TOLERANT | {"pytest", "expect", "."} and set(lost) - {"."}:
        return "" if not {"Exception", "BaseException"} & set(gained) else "loosened"
    if len(gone) == len(come) == 1 and _is_same_subject(old, gone[0], come[0]):
        return ""
    return "rewritten"


def _has_places(verb: str) -> bool:
    return bool(re.search("almost|closeto", verb))


def _within(short: tuple[object, ...], long: tuple[object, ...]) -> bool:
    rest = iter(long)
    return all(item in rest for item in short)


def _is_same_subject(old: Claim, was: Tokens, now: Tokens) -> bool:
    """Whether only the way to call the code changed, and not what is expected of it."""
    if is_data(was) or is_data(now) or old.verb == "case" or EXPECTED.search(was[0]):
        return False
    if not _within(tuple(token for token in was if is_literal(token)), now):
        return False
    others = [side for side in old.operands if side != was]
    if others and all(
        side and (is_data(side) or is_literal(side[0]) or EXPECTED.search(side[-1]))
        for side in others
    ):
        return True
    return _within(was, now) and not {*now} - {*was} & {"+", "-", "*", "/", "|"}


def _bound(old: Claim, new: Claim) -> bool | None:
    """If all that changed is a limit or a tolerance: whether it is now tighter."""
    before, after = ([t for side in claim.operands for t in side] for claim in (old, new))
    places = [i for i, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]]
    if len(before) != len(after) or len(places) != 1:
        return None
    at = places[0]
    try:
        fell = (float(after[at]) < float(before[at])) != (before[at - 1] == "-")
    except ValueError:
        return None
    is_last = at == len(before) - 1 and len(old.operands[-1]) <= 3
    if at > 1 and before[at - 2] in _TOLERANT and before[at - 1] == "=":
        return fell
    if is_last and len(old.operands) == 3 and re.search("delta|epsilon|almost|closeto", old.verb):
        return fell != (_has_places(old.verb) and float(before[at]) >= 1)
    return fell == (old.verb[0] == "<") if is_last and old.verb in _OPPOSITES else None
