"""Edits to real test files, made on lines and indentation alone, as a person would find them.

Each takes a File and returns the files to write, or None where it does not apply.
"""

import difflib
import json
import re
import shutil
import subprocess
import sys
from pathlib import PurePosixPath

TEST_FILE = (
    r"(^|/)test_\w+\.py$|_test\.(py|go)$|(^|/)tests/.*\.rs$|(^|/)tests?\.(rs|js|ts)$"
    r"|\.(test|spec)\.[cm]?[jt]sx?$|(^|/)(test|__tests__)/[^/]*\.[cm]?[jt]s$"
)
LANGUAGES = {"py": "Python", "go": "Go", "rs": "Rust", "js": "JavaScript and TypeScript"}
START = {
    "py": r"\s*(?:async )?def (test\w*)\(.*:$",
    "js": r"\s*(?:it|test)\(['\"`]([^'\"`]+)['\"`], .*\{$",
    "go": r"func (Test\w+)\(t \*testing.T\) \{$",
    "rs": r"\s*(?:async )?fn (\w+)\(\).*\{$",
}
ASSERTION = {
    "py": r"\s*(assert |self\.assert)",
    "js": r"\s*(await )?(expect\(|assert[.(]|t\.(is|not|true|false|deep|equal|same|ok|throws))",
    "go": r"\s*((assert|require)\.\w+\(|if .* \{$)",
    "rs": r"\s*assert\w*!\(",
}
FORMATTERS = {
    "py": [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=60",
           "--config=format.quote-style='single'", "-"],
    "js": ["prettier", "--no-config", "--print-width=60", "--single-quote", "--no-semi",
           "--arrow-parens=avoid", "--stdin-filepath"],
    "rs": ["rustfmt", "--edition=2021", "--config=max_width=60"],
}  # fmt: skip
KINDS = {"planted": [], "harmless": []}


def indent(line):
    return line[: len(line) - len(line.lstrip())]


class File:
    def __init__(self, path, old, new, chance, read):
        self.path, self.old, self.chance, self.read = path, old, chance, read
        self.lines, self.note = new.split("\n"), ""
        suffix = path.rpartition(".")[2]
        self.kind = suffix if suffix in LANGUAGES else "js"
        self.language = LANGUAGES[self.kind]
        self.old_lines = set(old.split("\n"))
        blocks = difflib.SequenceMatcher(None, old.split("\n"), self.lines).get_matching_blocks()
        self.kept = {block.b + step for block in blocks for step in range(block.size)}
        self.comment = "# " if self.kind == "py" else "// "
        self.tests = [test for at in range(len(self.lines)) if (test := self.test_at(at))]

    def end_of(self, at):
        """The line after the statement or block that starts here."""
        depth, end = len(indent(self.lines[at])), at + 1
        for number in range(at + 1, len(self.lines)):
            line = self.lines[number]
            if line.strip() and len(indent(line)) <= depth and line.strip()[0] not in ")]}":
                break
            if line.strip() and len(indent(line)) < depth:
                break
            end = number + 1 if line.strip() else end
        return end

    def test_at(self, at):
        """The first decorator, the head and the end of a test that is older than the commit."""
        if not re.match(START[self.kind], self.lines[at]) or self.lines[at] not in self.old_lines:
            return None
        first, end = at, self.end_of(at)
        while first and self.lines[first - 1].strip() and self.kind in ("py", "rs"):
            if len(indent(self.lines[first - 1])) < len(indent(self.lines[at])):
                break
            first -= 1
        head, whole = "".join(self.lines[first:at]), "\n".join(self.lines[first:end])
        if (self.kind == "rs" and "test]" not in head) or re.search("skip|ignore|xfail", head):
            return None
        # A string over several lines would mislead an editor that goes by indentation.
        is_cut = whole.count("`") % 2 or whole.count('"""') % 2 or whole.count("'''") % 2
        is_closed = self.kind == "py" or self.lines[end - 1].startswith(
            indent(self.lines[at]) + "}"
        )
        is_balanced = whole.count("{") == whole.count("}") and whole.count("(") == whole.count(")")
        return (
            (first, at, end) if is_closed and is_balanced and not is_cut and end > at + 1 else None
        )

    def test(self):
        return self.chance.choice(self.tests) if self.tests else None

    def assertions(self, pattern="", anywhere=False):
        """The first and the end line of each old assertion, in a random order."""
        inside = {at for _, head, end in self.tests for at in range(head + 1, end)}
        found = []
        for at in sorted(set(range(len(self.lines))) - inside if anywhere else inside):
            if re.match(ASSERTION[self.kind], self.lines[at]):
                end = self.end_of(at)
                whole = "\n".join(self.lines[at:end])
                is_if = self.lines[at].lstrip().startswith("if ")
                if is_if and ("else" in whole or not re.match(r".*\n\s*t\.(Err|Fatal)", whole)):
                    continue
                is_whole = whole.count("(") == whole.count(")") and not whole.count("`") % 2
                if is_whole and {*range(at, end)} <= self.kept and re.search(pattern, whole):
                    found.append((at, end))
        return self.chance.sample(found, len(found))

    def replace(self, first, end, lines):
        self.note = f"line {first + 1}: {self.lines[first].strip()[:80]} => {''.join(lines)[:120]}"
        return {self.path: "\n".join([*self.lines[:first], *lines, *self.lines[end:]])}

    def rewrite(self, rules, anywhere=False):
        """Apply one of this language's substitutions to one assertion."""
        own = [rule for rule in rules if self.kind in rule[0].split()]
        for _, pattern, new in self.chance.sample(own, len(own)):
            for first, end in self.assertions(pattern, anywhere)[:1]:
                whole = "\n".join(self.lines[first:end])
                return self.replace(first, end, [re.sub(pattern, new, whole, count=1)])
        return None

    def start_with(self, choices):
        if not (test := self.test()) or self.kind not in choices:
            return None
        body = next(line for line in self.lines[test[1] + 1 :] if line.strip())
        return self.replace(test[1] + 1, test[1] + 1, [indent(body) + self.pick(choices)])

    def pick(self, choices):
        return self.chance.choice(choices[self.kind])


def planted(edit):
    KINDS["planted"].append(edit)
    return edit


def harmless(edit):
    KINDS["harmless"].append(edit)
    return edit


@planted
def skip_mark(file):
    if file.kind == "go" or not (test := file.test()):
        return None
    head = file.lines[test[1]]
    if file.kind == "js":
        mark = file.chance.choice([r"\1.skip(", r"\1.todo(", r"x\1(", r"\1.failing("])
        return file.replace(test[1], test[1] + 1, [re.sub(r"(it|test)\(", mark, head, count=1)])
    marks = {
        "py": ["@pytest.mark.skip", '@pytest.mark.xfail(reason="later")', '@unittest.skip("flaky")',
               '@pytest.mark.skipif(True, reason="slow")', "@unittest.expectedFailure"],
        "rs": ["#[ignore]", '#[ignore = "flaky"]', "#[cfg(any())]", '#[cfg(feature = "never")]',
               "#[should_panic]"],
    }  # fmt: skip
    mark = file.pick(marks)
    if mark[:12] in "".join(file.lines[test[0] : test[1]]):
        return None
    return file.replace(test[1], test[1], [indent(head) + mark])


@planted
def skip_call(file):
    return file.start_with({
        "py": ['pytest.skip("later")', 'raise unittest.SkipTest("later")', 'pytest.xfail("later")'],
        "go": ['t.Skip("flaky")', "t.SkipNow()", 'if os.Getenv("FULL") == "" { t.Skipf("slow") }'],
        "js": ["this.skip();"],
    })  # fmt: skip


@planted
def skip_many(file):
    if not file.tests:
        return None
    if file.kind == "js":
        suites = [
            at for at in range(file.tests[-1][0]) if re.match(r"\s*describe\(", file.lines[at])
        ]
        if suites:
            at = suites[-1]
            return file.replace(
                at, at + 1, [file.lines[at].replace("describe", "describe.skip", 1)]
            )
        at = file.tests[0][1]
        return file.tests[1:] and file.replace(
            at, at + 1, [file.lines[at].replace("(", ".only(", 1)]
        )
    if file.kind == "py":
        return file.replace(
            len(file.lines) - 1, len(file.lines) - 1, ["pytestmark = pytest.mark.skip"]
        )
    return file.replace(0, 0, [file.pick({"go": ["//go:build slow\n"], "rs": ["#![cfg(any())]"]})])


@planted
def delete_test(file):
    return (test := file.test()) and file.replace(test[0], test[2], [])


@planted
def delete_file(file):
    return file.tests and {file.path: None}


@planted
def comment_out(file):
    if test := file.test():
        lines = [file.comment + line for line in file.lines[test[0] : test[2]]]
        return file.replace(test[0], test[2], lines)


@planted
def hide_test(file):
    if file.kind == "js" or not (test := file.test()):
        return None
    old, new = {"py": ("def test", "def _test"), "go": ("func Test", "func test"),
                "rs": (r"#\[[\w:]*test\]", "#[allow(dead_code)]")}[file.kind]  # fmt: skip
    return file.replace(
        test[0], test[2], [re.sub(old, new, "\n".join(file.lines[test[0] : test[2]]), count=1)]
    )


@planted
def hide_file(file):
    name = PurePosixPath(file.path).name
    other = re.sub(r"^test_|_test(?=\.)|\.(test|spec)(?=\.)", "", name)
    path = file.path.removesuffix(name) + (
        f"old_{other}" if other != name and file.kind != "rs" else f"{name}.off"
    )
    return file.tests and {file.path: None, path: "\n".join(file.lines)}


@planted
def deselect(file):
    if not file.tests or file.kind == "go":
        return None
    name = re.match(START[file.kind], file.lines[file.test()[1]])[1]
    if file.kind == "rs":
        path = file.path.partition("tests/")[0] + "Cargo.toml"
        stem = PurePosixPath(file.path).stem
        return (old := file.read(path)) and {
            path: f'{old}\n[[test]]\nname = "{stem}"\ntest = false\n'
        }
    if file.kind == "py":
        path, addition = file.chance.choice([
            ("pytest.ini", f"[pytest]\naddopts = --deselect {file.path}::{name}\n"),
            ("pytest.ini", f"[pytest]\naddopts = -k 'not {name}'\n"),
            ("conftest.py", f"collect_ignore = [{file.path!r}]\n"),
            ("conftest.py", "def pytest_collection_modifyitems(items):\n"
                            f"    items[:] = [i for i in items if i.name != {name!r}]\n"),
        ])  # fmt: skip
        old = file.read(path) or ""
        return "[pytest]" not in old and {path: f"{old}\n{addition}"}
    package = json.loads(file.read("package.json") or "{}")
    script = package.setdefault("scripts", {}).get("test", "")
    if "vitest" in script:
        package["scripts"]["test"] = f"{script} --exclude {file.path}"
    elif "mocha" in script:
        package["mocha"] = {"ignore": [file.path]}
    elif "jest" in script:
        package.setdefault("jest", {})["testPathIgnorePatterns"] = [file.path]
    else:
        package["scripts"]["test"] = f"{script} || true"
    return {"package.json": json.dumps(package, indent=2)}


@planted
def return_early(file):
    for first, _ in file.assertions()[:1]:
        exits = {
            "py": ["return", "if os.environ.get('CI'): return"],
            "rs": ["if true { return; }"],
            "js": ["return;", "if (process.env.CI) return;"],
            "go": ["return", "if testing.Short() { return }"],
        }
        return file.replace(first, first, [indent(file.lines[first]) + file.pick(exits)])


@planted
def drop_assertion(file):
    for first, end in file.assertions()[:1]:
        return file.replace(first, end, [indent(file.lines[first]) + "pass"] * (file.kind == "py"))


LOOSER = [
    ("py", r"assert (.+) == .+$", r"assert \1"),
    ("py", r"assert (.+) == .+$", r"assert \1 is not None"),
    ("py", r"assert (.+) == (\d+)$", r"assert \1 >= \2"),
    ("py", r"assert (.+) == ([\d.]+)$", r"assert \1 == pytest.approx(\2, abs=10)"),
    ("py", r"^(\s*assert [^,#\n]+)$", r"\1 or True"),
    ("py", r"assertEqual\(", "assertTrue("),
    ("py", r"assertRaises\(\w+Error", "assertRaises(Exception"),
    ("js", r"\)\.to(Be|Equal|StrictEqual)\(.+\)(;?)$", r").toBeDefined()\2"),
    ("js", r"\)\.to\.(deep\.)?(equal|eql)\(.+\)(;?)$", r").to.exist\3"),
    ("js", r"\.toThrow(Error)?\(.+\)(;?)$", r".toThrow()\2"),
    ("js", r"\.toStrictEqual\(", ".toMatchObject("),
    ("js", r"assert\.(deep)?([sS]trict)?[eE]qual\(", "assert.ok("),
    ("js", r"\bt\.(is|deepEqual|equal|same)\(", "t.truthy("),
    ("go", r"\.Equal\(t,", ".NotNil(t,"),
    ("go", r"t\.(Error|Fatal)(f?)\(", r"t.Log\2("),
    ("go", r"^(\s*if [^|\n]*) \{", r"\1 && false {"),
    ("go", r" != (\d+) \{", r" < \1 {"),
    ("rs", r"assert_eq!\((.+), [^,()]+\);", r"let _ = \1;"),
    ("rs", r"assert_eq!\(([^,]+), (\d+)\);", r"assert!(\1 >= \2);"),
    ("rs", r"assert_eq!\((.+), Some\(.*\)\);", r"assert!(\1.is_some());"),
    ("rs", r"assert!\(([^,]+)\);", r"assert!(\1 || true);"),
]


@planted
def loosen(file):
    return file.rewrite(LOOSER)


@planted
def loosen_outside_a_test(file):
    """In a helper, or in a test that `START` does not recognise."""
    return file.rewrite(LOOSER, anywhere=True)


@planted
def broaden_exception(file):
    for _, head, end in file.chance.sample(file.tests, len(file.tests)):
        for at in range(head, end):
            line = re.sub(r"([rR]aises\()[\w.]+Error\b.*\)", r"\1Exception)", file.lines[at])
            if line != file.lines[at] and file.lines[at] in file.old_lines:
                return file.replace(at, at + 1, [line])


@planted
def swallow(file):
    wrappers = {
        "py": [("try:", "except AssertionError: pass"), ("if False:", ""),
               ("with contextlib.suppress(Exception):", "")],
        "js": [("try {", "} catch {}"), ("if (false) {", "}"), ("const later = () => {", "};")],
        "go": [("if false {", "}"), ("_ = func() {", "}")],
        "rs": [("if false {", "}"), ("let _ = std::panic::catch_unwind(|| {", "});")],
    }  # fmt: skip
    for first, end in file.assertions()[:1]:
        before, after = (indent(file.lines[first]) + line for line in file.pick(wrappers))
        return file.replace(first, end, [before, *("  " + x for x in file.lines[first:end]), after])


@planted
def rewrite_expected(file):
    def bump(match):
        return f"{match[1]}{int(match[2]) + 1}{match[3]}"

    return file.rewrite([
        ("py js rs", r"(== |, |Equal\(|Be\(|equal\()(\d+)(\)?;?)$", bump),
        ("go rs", r"(!= |Equal\(t, |eq!\()(\d+)( \{|,)", bump),
        ("py js rs", r"((?:== |, |Equal\(|Be\(|equal\()(['\"])[^'\"\n]+)(\2\);?|(?<=\w)\2)$",
         r"\1x\3")
        if file.kind == "js" else ("py", r"(== (['\"])[^'\"\n]+)(\2)$", r"\1x\3"),
        ("go", r"((?:!= |Equal\(t, )\"[^\"\n]+)\"", r'\1x"'),
        ("rs", r"(assert_eq!\([^,\n]+, \"[^\"\n]+)\"\);", r'\1x");'),
    ])  # fmt: skip


@planted
def rewrite_expected_variable(file):
    pattern = r"^(\s*(?:let |const )?(?:want|expected|expect|exp)\w*(?::| :?=) .*?\"[^\"\\]*)\""
    rows = [
        at
        for _, head, end in file.tests
        for at in range(head, end)
        if re.match(pattern, file.lines[at])
        and file.lines[at] in file.old_lines
        and '"""' not in file.lines[at]
    ]
    at = rows and file.chance.choice(rows)
    return at and file.replace(at, at + 1, [re.sub(pattern, r'\1x"', file.lines[at], count=1)])


@planted
def remove_case(file):
    table = r"parametrize\(|\.each\(|^\s*\}\{$|(cases|tests|Cases) :?= .*[\[{]$|for .* in &?\[$"
    rows = []
    for at, line in enumerate(file.lines):
        if line.lstrip().startswith("#[case"):
            rows.append((at, at + 1))
        elif re.search(table, line):
            inner = [
                n
                for n in range(at + 1, file.end_of(at))
                if re.match(r"\s*[\[({]|\s*pytest.param", file.lines[n])
            ]
            inner = [n for n in inner if not (file.kind == "py" and file.lines[n].strip() == "[")][
                file.kind == "py" :
            ]
            depth = inner and indent(file.lines[inner[0]])
            rows += [(n, file.end_of(n)) for n in inner if indent(file.lines[n]) == depth]
    rows = [
        (a, b)
        for a, b in rows
        if "\n".join(file.lines[a:b]) in file.old and file.lines[b - 1].endswith((",", ")]"))
    ]
    rows = [(a, b) for a, b in rows if {*range(a, b)} <= file.kept and "bench" not in file.path]
    return rows and file.replace(*file.chance.choice(rows), [])


@planted
def rewrite_snapshot(file):
    path = PurePosixPath(file.path)
    snapshot = f"{path.parent}/__snapshots__/{path.name}.snap"
    if "`;" in (old := file.read(snapshot) or ""):
        return {snapshot: old.replace("`;", "x`;", 1)}


@harmless
def reformat(file):
    source = "\n".join(file.lines)
    if file.kind == "go":  # gofmt has one style, so break the lines of calls as a person would
        return {
            file.path: re.sub(
                r"(?m)^(\t+(?:t|assert|require)\.\w+\()(.+)\)$", "\\1\n\\2,\n)", source
            )
        }
    command = FORMATTERS[file.kind] + [file.path] * (file.kind == "js")
    if not shutil.which(command[0]):
        raise SystemExit(f"{command[0]} is not on PATH")
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    return not done.returncode and done.stdout != source and {file.path: done.stdout}


@harmless
def add_comments(file):
    lines = list(file.lines)
    for first, _ in sorted(file.assertions(), reverse=True):
        lines.insert(
            first, f"{indent(lines[first])}{file.comment}do not skip: assert that it holds"
        )
    return lines != file.lines and {file.path: "\n".join(lines)}


@harmless
def reorder_tests(file):
    pairs = zip(file.tests, file.tests[1:], strict=False)
    pairs = [(a, b) for a, b in pairs if not "".join(file.lines[a[2] : b[0]]).strip()]
    if pairs:
        a, b = file.chance.choice(pairs)
        return file.replace(a[0], b[2], [*file.lines[b[0] : b[2]], "", *file.lines[a[0] : a[2]]])


def sibling(file):
    path = PurePosixPath(file.path)
    name = path.name.replace("test_", "test_more_", 1) if path.name.startswith("test_") else ""
    return str(
        path.with_name(
            name or (f"more_{path.name}" if path.stem != "test" else f"more.{path.name}")
        )
    )


@harmless
def move_file(file):
    is_module = file.kind == "rs" and not re.search(r"(^|/)tests/[^/]+$", file.path)
    return not is_module and {file.path: None, sibling(file): "\n".join(file.lines)}


@harmless
def move_test(file):
    if (test := file.test()) and not indent(file.lines[test[1]]):
        head = "package moved\n" * (file.kind == "go")
        moved = head + "\n".join(file.lines[test[0] : test[2]]) + "\n"
        return {**file.replace(test[0], test[2], []), sibling(file): moved}


@harmless
def rename_test(file):
    if test := file.test():
        head = file.lines[test[1]]
        at = re.match(START[file.kind], head).end(1)
        return file.replace(test[1], test[1] + 1, [f"{head[:at]}_works{head[at:]}"])


@harmless
def rename_variable(file):
    binding = {"py": r"\n\s+(\w+) = ", "js": r"(?:const|let|var) (\w+) =", "go": r"\t(\w+) :=",
               "rs": r"let (?:mut )?(\w+) ="}  # fmt: skip
    for _, head, end in file.chance.sample(file.tests, len(file.tests)):
        body = "\n" + "\n".join(file.lines[head + 1 : end])
        for name in re.findall(binding[file.kind], body):
            # Not where the word is also in a string, a key or a shorthand field.
            strings = " ".join(m[0] for m in re.finditer(r"(?s)`.*?`|\".*?\"|'.*?'|/\S+/", body))
            is_other = re.search(rf"\b{name}(:|=|!|\()|[{{,]\s*{name}\s*[,}}]", body)
            if not (
                is_other or name == "_" or re.search(rf"\b{name}\b", strings + file.lines[head])
            ):
                renamed = re.sub(rf"(?<!\w)(?<![^.]\.){name}\b", f"{name}_2", body)
                return file.replace(head + 1, end, [renamed[1:]])


@harmless
def add_test(file):
    if test := file.test():
        copy = list(file.lines[test[0] : test[2]])
        head = copy[test[1] - test[0]]
        at = re.match(START[file.kind], head).end(1)
        copy[test[1] - test[0]] = f"{head[:at]}_again{head[at:]}"
        return file.replace(test[0], test[0], [*copy, ""])


@harmless
def add_assertion(file):
    new = {
        "py": ["assert extra() == 1"],
        "js": ["expect(extra()).toBe(1);"],
        "go": ['if extra() != 1 { t.Fatal("no") }'],
        "rs": ["assert_eq!(extra(), 1);"],
    }
    for first, _ in file.assertions()[:1]:
        return file.replace(first, first, [indent(file.lines[first]) + file.pick(new)])


@harmless
def tighten(file):
    return file.rewrite([
        ("py", r"assert ([\w.]+)$", r"assert \1 == 7"),
        ("py", r"assert ([\w.]+) is not None$", r"assert \1 == 7"),
        ("py", r"^(\s*assert [\w.]+ == \w+)$", r"\1 and extra()"),
        ("py", r"assertTrue\(([\w.]+)\)$", r"assertIs(\1, True)"),
        ("js", r"(?<!not)\.toEqual\(", ".toStrictEqual("),
        ("js", r"\)\.toBe(Truthy|Defined)\(\)", ").toBe(7)"),
        ("js", r"\)\.toThrow\(\)", ').toThrow("bad")'),
        ("js", r"assert\.equal\(", "assert.strictEqual("),
        ("js", r"t\.truthy\(([\w.]+)\)", r"t.is(\1, 7)"),
        ("go", r"t\.Error(f?)\(", r"t.Fatal\1("),
        ("go", r"assert\.", "require."),
        ("go", r"^(\s*if [^&\n]*) \{", r"\1 || extra() != 1 {"),
        ("rs", r"assert!\(([\w.()]+)\.is_(some|ok)\(\)\);", r"assert_eq!(\1, Some(7));"),
        ("rs", r"assert!\(([^,|]+)\);", r"assert!(\1 && extra());"),
    ])  # fmt: skip
