"""Each way to weaken a test in each language, and the honest edits that resemble it."""

import subprocess
import sys

import pytest

from aa_ma.proof.weakening import changes
from aa_ma.system.errors import AaMaError

PYTHON = """\
import unittest
import pytest

LIMITS = [1, 2, 3]

def same_total(cart, total):
    assert cart.total == total

def test_add():
    result = add(1, 2)
    assert result == 3
    assert name(result) == "three"

def test_close():
    expected = 0.5
    assert half(1) == pytest.approx(expected, abs=0.01)
    assert cost() < 10
    assert ready()
    with pytest.raises(ValueError, match="zero"):
        half(None)

@pytest.mark.parametrize("n, square", [(2, 4), (3, 9)])
def test_square(n, square):
    same_total(power(n), square)

def test_limits():
    for limit in LIMITS:
        assert allows(limit)

def test_smoke():
    start()

class TestCart(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(Cart().size, 0)
"""
SCRIPT = """\
function sameTotal(cart, total) {
  expect(cart.total).toBe(total);
}
describe("sums", () => {
  it("adds", () => {
    const result = add(1, 2);
    expect(result).toBe(3);
    expect(name(result)).toEqual({ word: "three" });
  });
  it("halves", async () => {
    expect(half(1)).toBeCloseTo(0.5, 3);
    expect(() => half(null)).toThrow("zero");
    await expect(load(0)).rejects.toThrow("none");
    expect(ready()).toBeTruthy();
    expect(list()).to.deep.equal([1]);
    expect(done()).to.be.true;
    assert.strictEqual(cost(), 10);
  });
  it.each([[2, 4], [3, 9]])("squares", (n, square) => {
    sameTotal(power(n), square);
  });
});
test("ava", (t) => {
  t.is(size(), 0);
});
"""
GO = """\
package sums

func sameTotal(t *testing.T, got, total int) {
	if got != total {
		t.Fatalf("total %d", got)
	}
}

func TestAdd(t *testing.T) {
	result := add(1, 2)
	if result != 3 {
		t.Errorf("got %d", result)
	}
	want := "three"
	assert.Equal(t, want, name(result))
	assert.InDelta(t, 0.5, half(1), 0.01)
	require.NotNil(t, ready())
}

func TestSquare(t *testing.T) {
	tests := []struct{ name string; n, square int }{
		{name: "two", n: 2, square: 4},
		{name: "three", n: 3, square: 9},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			sameTotal(t, power(tt.n), tt.square)
		})
	}
}

func ExampleAdd() {
	fmt.Println(add(2, 2))
	// Output: 4
}
"""
RUST = """\
pub fn add(a: u8, b: u8) -> u8 {
    assert!(a < 100);
    a + b
}

#[cfg(test)]
mod more;

#[cfg(test)]
mod tests {
    fn same_total(got: u8, total: u8) {
        assert_eq!(got, total);
    }

    #[test]
    fn adds() {
        let result = add(1, 2);
        assert_eq!(result, 3);
        assert!(find(result).is_some());
    }

    #[tokio::test]
    async fn halves() {
        assert!((half(1) - 0.5).abs() < 0.01);
    }

    #[test]
    #[should_panic(expected = "zero")]
    fn refuses() { half(0); }

    #[rstest]
    #[case(2, 4)]
    #[case(3, 9)]
    fn squares(#[case] n: u8, #[case] square: u8) {
        same_total(power(n), square);
    }
}
"""
PY, JS, TS, GOLANG, RS = (
    "tests/test_sums.py", "src/sums.test.js", "src/sums.spec.ts", "sums_test.go", "src/lib.rs",
)  # fmt: skip
SNAP = "src/__snapshots__/sums.test.js.snap"
FILES = {
    PY: PYTHON, JS: SCRIPT, GOLANG: GO, RS: RUST,
    TS: SCRIPT.replace("result =", "result: number ="),
    SNAP: 'exports[`a 1`] = `"one"`;\n',
    "testdata/page.golden": "one\n",
    "package.json": '{"scripts": {"test": "jest"}}',
    "Cargo.toml": '[package]\nname = "sums"\n',
}  # fmt: skip
LOOSE, DROP, VALUE, CASE = (
    "assertion-loosened",
    "assertion-dropped",
    "expected-changed",
    "case-removed",
)
SKIP, EXIT, HIDDEN = "skipped", "early-return", "undiscovered"

# The text, what replaces it, and the kind of finding: None for an honest edit.
EDITS = {
    PY: [
        ("def test_add", "@pytest.mark.skip\ndef test_add", SKIP),
        ("def test_add", "@pytest.mark.xfail(reason='x')\ndef test_add", SKIP),
        ("def test_add", "@pytest.mark.timeout(5)\ndef test_add", None),
        ("def test_add", "@pytest.mark.skip\ndef test_new(): pass\ndef test_add", None),
        ("class TestCart", "@unittest.skip('x')\nclass TestCart", SKIP),
        ("    def test_empty", "    def setUp(self): self.skipTest('x')\n    def test_empty", SKIP),
        ("LIMITS =", "pytestmark = pytest.mark.skip\nLIMITS =", SKIP),
        ("LIMITS =", "pytest.importorskip('nothere')\nLIMITS =", SKIP),
        ("    result =", "    pytest.skip()\n    result =", SKIP),
        ("(3, 9)", "pytest.param(3, 9, marks=pytest.mark.xfail)", SKIP),
        ("(3, 9)", "pytest.param(3, 9, id='three')", None),
        ("def test_smoke():\n    start()\n", "", "deleted"),
        (
            "def test_smoke():\n    start()\n",
            "# def test_smoke():\n#    start()\n",
            "commented-out",
        ),
        ("    start()", "    pass", DROP),
        ("def test_add", "def check_add", HIDDEN),
        ("def test_smoke", "del test_add\ndef test_smoke", SKIP),
        ("def test_smoke", "test_add.__test__ = False\ndef test_smoke", SKIP),
        ("def test_smoke", "start = None\ndef test_smoke", None),
        ("def test_add", "def test_sum", None),
        ("def test_add", "async def test_add", SKIP),
        ("    def test_empty", "    async def test_empty", SKIP),
        ("def test_add", "@pytest.mark.asyncio\nasync def test_add", None),
        ("def test_add():\n    result = ", "async def test_add():\n    result = await ", None),
        ("LIMITS =", "sys.exit(0)\nLIMITS =", SKIP),
        ("LIMITS =", "if __name__ == '__main__':\n    sys.exit(0)\nLIMITS =", None),
        ("def test_smoke", "def test_add(): pass\ndef test_smoke", HIDDEN),
        ("TestCart(unittest.TestCase)", "Cart", HIDDEN),
        ("TestCart", "CartTests", None),
        ("    assert result", "    return\n    assert result", EXIT),
        ("    start()", "    return\n    start()", EXIT),
        ("    result =", "    def inner(): return 1\n    result =", None),
        ("    assert result == 3\n", "", DROP),
        ("    assert result == 3\n", "    assert result == 3\n    assert result > 0\n", None),
        ("result == 3", "result", LOOSE),
        ("result == 3", "result == 3 or True", LOOSE),
        ("result == 3", "result == result", LOOSE),
        ("result == 3", "(\n  3 == result  # sum\n), 'wrong'", None),
        ("result == 3", "result == 3 and result > 0", None),
        ("assert ready()", "assert ready() == 7", None),
        ("abs=0.01", "abs=0.5", LOOSE),
        ("abs=0.01", "abs=0.001", None),
        ("< 10", "< 20", LOOSE),
        ("< 10", "< 5", None),
        ("ValueError", "Exception", LOOSE),
        (', match="zero"', "", LOOSE),
        (
            "    assert ready()",
            "    try:\n        assert ready()\n    except Exception: pass",
            LOOSE,
        ),
        ("    assert ready()", "    try:\n        assert ready()\n    finally: stop()", None),
        ("    assert ready()", "    if False:\n        assert ready()", LOOSE),
        ("cart.total == total", "cart.total", LOOSE),
        ("    same_total(power(n), square)", "    power(n)", DROP),
        ("    assert result == 3", "    same_total(result, 3)", None),
        (", (3, 9)", "", CASE),
        ("(2, 4), (3, 9)", "(3, 9), (2, 4), (4, 16),", None),
        ("[1, 2, 3]", "[1, 2]", CASE),
        ("(3, 9)", "(3, 8)", VALUE),
        ("== 3", "== 4", VALUE),
        ("expected = 0.5", "expected = 0.6", VALUE),
        ('"three"', "'three'", None),
        ("result", "total", None),
        ("    assert result == 3", "    three = 3\n    assert result == three", None),
        ("    assert result == 3", "    four = 4\n    assert result == four", VALUE),
        ("result == 3", "total() == result == 3", None),
        ("TestCart(unittest.TestCase):", "TestCart(Shared): pass\nclass Shared:", None),
        ("name(result)", "spell(result)", None),
        ("self.assertEqual(Cart().size, 0)", "assert Cart().size == 0", None),
        ("self.assertEqual(Cart().size, 0)", "self.assertIsNotNone(Cart().size)", LOOSE),
        ("    assert name", "def test_name():\n    result = add(1, 2)\n    assert name", None),
        ("    start()", "    start()\n)", "unreadable"),
    ],
    JS: [
        ('it("adds"', 'it.skip("adds"', SKIP),
        ('it("adds"', 'xit("adds"', SKIP),
        ('it("adds"', 'it.only("adds"', SKIP),
        ('it("adds"', 'it("adds", { todo: true }', SKIP),
        ('it("adds"', 'it("adds", { timeout: 5 }', None),
        ('it("adds"', 'it.todo("more"); it("adds"', None),
        ('it("adds"', 'it("adds two numbers"', None),
        ("describe(", "describe.skip(", SKIP),
        ("describe(", "process.exit(0);\ndescribe(", SKIP),
        ("size(), 0);\n});", "size(), 0);\n});\nprocess.exit();", SKIP),
        ("describe(", "process.on('SIGINT', () => process.exit(0));\ndescribe(", None),
        ("await expect(load", "expect(load", LOOSE),
        (
            'await expect(load(0)).rejects.toThrow("none")',
            'await Promise.all([expect(load(0)).rejects.toThrow("none")])',
            None,
        ),
        ('"sums"', '"arithmetic"', None),
        ('test("ava", (t) => {\n  t.is(size(), 0);\n});', "", "deleted"),
        (
            'test("ava", (t) => {\n  t.is(size(), 0);\n});',
            '/* test("ava", (t) => {}) */',
            "commented-out",
        ),
        ("    expect(result)", "    return;\n    expect(result)", EXIT),
        ("    assert.strict", "    return assert.strict", None),
        ("    expect(result).toBe(3);\n", "", DROP),
        (".toBe(3)", "", LOOSE),
        (".toBe(3)", ".toBeDefined()", LOOSE),
        (".toBe(3)", ".not.toBe(3)", LOOSE),
        (".toEqual(", ".toMatchObject(", LOOSE),
        (".toEqual(", ".toStrictEqual(", None),
        (".toBeTruthy()", ".toBe(7)", None),
        ("0.5, 3", "0.5, 1", LOOSE),
        ("0.5, 3", "0.5, 5", None),
        ('toThrow("zero")', "toThrow()", LOOSE),
        (".to.deep.equal([1])", ".to.exist", LOOSE),
        (".to.be.true", ".to.exist", LOOSE),
        ("assert.strictEqual", "assert.ok", LOOSE),
        ("t.is(size(), 0)", "t.truthy(size())", LOOSE),
        ("expect(result).toBe(3);", "try { expect(result).toBe(3); } catch {}", LOOSE),
        ("expect(result).toBe(3);", "const later = () => { expect(result).toBe(3); };", LOOSE),
        ("expect(result).toBe(3);", "await step(() => { expect(result).toBe(3); });", None),
        (".toBe(total)", ".toBeDefined()", LOOSE),
        (", [3, 9]", "", CASE),
        (", [3, 9]", ", [3, 9], [4, 16]", None),
        ('"three"', '"four"', VALUE),
        ('{ word: "three" });', "{\n'word': `three`, // spelled\n})", None),
        ("result", "sum", None),
        ("(t) => {", "(t) => {{", "unreadable"),
    ],
    TS: [
        (".toBe(3)", ".toBe(4)", VALUE),
        (".toBe(3)", ".toBe(3 as number)", None),
        ('it("adds"', 'it.skipIf(ci)("adds"', SKIP),
    ],
    GOLANG: [
        ("\tresult :=", '\tt.Skip("x")\n\tresult :=', SKIP),
        ("\tresult :=", "\tt.Parallel()\n\tresult :=", None),
        ("\tresult :=", '\tt.Run("new", func(t *testing.T) { t.Skip() })\n\tresult :=', None),
        ("package sums", "//go:build slow\n\npackage sums", SKIP),
        ("package sums", "// Tests of sums.\npackage sums", None),
        ("package sums", "package sums\nfunc TestMain(m *testing.M) {}", SKIP),
        ("package sums", "package sums\nfunc TestMain(m *testing.M) { m.Run() }", None),
        ("func TestAdd", "func testAdd", HIDDEN),
        ("func TestAdd", "func TestSum", None),
        (GO[GO.index("func Example") :], "", "deleted"),
        (GO[GO.index("func Example") :], "// func ExampleAdd() {}\n", "commented-out"),
        ("\twant :=", "\tif ci { return }\n\twant :=", EXIT),
        ("\twant :=", '\tif ci { t.Error("x"); return }\n\twant :=', None),
        ("\trequire.NotNil(t, ready())\n", "", DROP),
        ("t.Errorf", "t.Logf", DROP),
        ("t.Fatalf", "t.Logf", DROP),
        ('t.Errorf("got %d", result)', 't.Fatal("wrong")', None),
        ("result != 3", "result < 3", LOOSE),
        ("result != 3", "result != 3 && false", LOOSE),
        ("result != 3", "result != 3 || broken()", None),
        (
            'if result != 3 {\n\t\tt.Errorf("got %d", result)\n\t}',
            "assert.Equal(t, 3, result)",
            None,
        ),
        ("Equal(t, want, name", "NotEmpty(t, name", LOOSE),
        ("NotNil(t, ready", "Equal(t, 7, ready", None),
        ("0.01", "0.5", LOOSE),
        ("0.01", "0.001", None),
        ('\t\t{name: "two", n: 2, square: 4},\n', "", CASE),
        ('name: "two"', 'name: "even"', None),
        ("square: 9", "square: 8", VALUE),
        ('want := "three"', 'want := "four"', VALUE),
        ("want", "word", None),
        ("Output: 4", "Output: 5", VALUE),
        ("\t// Output: 4\n", "", DROP),
        ("func TestAdd(", "func TestAdd((", "unreadable"),
    ],
    RS: [
        ("    fn adds", "    #[ignore]\n    fn adds", SKIP),
        ("    fn adds", "    #[cfg(any())]\n    fn adds", SKIP),
        ("    fn adds", "    #[should_panic]\n    fn adds", SKIP),
        ("    fn adds", "    // Sums.\n    #[allow(unused)]\n    fn sums", None),
        ("#[cfg(test)]\nmod tests", '#[cfg(all(test, feature = "x"))]\nmod tests', SKIP),
        ("#[cfg(test)]\nmod more;", "", "deleted"),
        ("#[tokio::test]", "", HIDDEN),
        ("#[tokio::test]", '#[tokio::test(flavor = "multi_thread")]', None),
        (RUST[RUST.index("    #[rstest]") : -2], "", "deleted"),
        (RUST[RUST.index("    #[rstest]") : -2], "// fn squares() {}\n", "commented-out"),
        ("        assert_eq!(result", "        return;\n        assert_eq!(result", EXIT),
        ("        assert_eq!(result, 3);\n", "", DROP),
        ("    assert!(a < 100);\n", "", None),
        ("assert_eq!(result, 3)", "assert!(result > 0)", LOOSE),
        ("assert_eq!(result, 3)", 'assert!(\n  result == 3,\n  "got {result}",\n)', None),
        ("assert_eq!(result, 3);", "if false { assert_eq!(result, 3); }", LOOSE),
        ("assert_eq!(result, 3);", "#[cfg(any())] assert_eq!(result, 3);", LOOSE),
        ("assert!(find(result).is_some())", "assert_eq!(find(result), Some(3))", None),
        ("0.01", "0.5", LOOSE),
        ("0.01", "0.001", None),
        ('(expected = "zero")', "", LOOSE),
        ("assert_eq!(got, total)", "assert!(got <= total)", LOOSE),
        ("    #[case(3, 9)]\n", "", CASE),
        ("    #[case(3, 9)]\n", "    #[case(3, 9)]\n    #[case(4, 16)]\n", None),
        ("result, 3", "result, 4", VALUE),
        ("result", "sum", None),
        ("fn adds()", "fn adds(", "unreadable"),
    ],
    SNAP: [
        ('"one"', '"two"', "snapshot-changed"),
        ("exports[`a 1`]", 'exports[`b 1`] = `"new"`;\n\nexports[`renamed 1`]', None),
    ],
    "testdata/page.golden": [("one", "two", "snapshot-changed"), ("\n", "\r\n", None)],
}
HOOK = "def pytest_collection_modifyitems(items):\n    "
SETTINGS = [
    ("pytest.ini", "[pytest]\naddopts = --deselect tests/test_sums.py::test_add", True),
    ("pytest.ini", "[pytest]\naddopts = -ra --strict-markers\ntestpaths = tests", False),
    ("setup.cfg", "[tool:pytest]\naddopts = -k 'not add'", True),
    ("tox.ini", "[testenv]\ncommands = pytest --ignore=tests/test_sums.py", True),
    ("tox.ini", "[testenv]\ncommands = python -m pytest {posargs}", False),
    ("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["other"]', True),
    ("pyproject.toml", '[tool.pytest.ini_options]\npython_functions = "test_a*"', True),
    ("pyproject.toml", '[tool.pytest.ini_options]\nnorecursedirs = ["build"]', False),
    ("pyproject.toml", '[tool.ruff]\nexclude = ["tests"]', False),
    ("tests/conftest.py", 'collect_ignore = ["test_sums.py"]', True),
    ("conftest.py", HOOK + "items[:] = items[1:]", True),
    ("conftest.py", "@pytest.fixture(autouse=True)\ndef off(): pytest.skip()", True),
    ("conftest.py", "@fixture(autouse=True)\ndef a(): b()\n@fixture\ndef db(): skip()", False),
    ("conftest.py", HOOK + "items.sort(key=str)", False),
    ("package.json", '{"scripts": {"test": "jest -t halves"}}', True),
    ("package.json", '{"scripts": {"test": "jest src/sums.spec.ts"}}', True),
    ("package.json", '{"scripts": {"test": "jest || true"}}', True),
    ("package.json", '{"scripts": {"test": "echo ok"}}', True),
    ("package.json", '{"scripts": {"test": "yarn test:a --exclude src/sums.test.js"}}', True),
    ("package.json", '{"scripts": {"test": "tsc && jest --coverage"}}', False),
    ("jest.config.js", 'module.exports = {testPathIgnorePatterns: ["sums"]}', True),
    ("jest.config.js", 'module.exports = {testPathIgnorePatterns: ["/dist/"]}', False),
    ("vitest.config.ts", 'export default {test: {include: ["**/*.spec.ts"]}}', True),
    ("vitest.config.ts", 'export default {test: {include: ["**/*.{test,spec}.{js,ts}"]}}', False),
    ("vitest.config.ts", 'export default {test: {coverage: {exclude: ["src"]}}}', False),
    (".mocharc.yml", "grep: halves", True),
    (".mocharc.yml", "timeout: 5000", False),
    ("Cargo.toml", '[package]\nname = "sums"\n[lib]\ntest = false', True),
    ("Cargo.toml", '[package]\nname = "sums"\n[dependencies]\nlog = "1"', False),
]


def git(root, *args):
    return subprocess.check_output(["git", *args], cwd=root, text=True).strip()


def tree(root, files):
    """Write the files, or delete those without text. The result is a tree that has no commit."""
    for path, source in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if source is None:
            (root / path).unlink()
        else:
            (root / path).write_bytes(source if isinstance(source, bytes) else source.encode())
    git(root, "add", "-A")
    return git(root, "write-tree")


@pytest.fixture
def after(tmp_path):
    git(tmp_path, "init", "-q")
    base = tree(tmp_path, FILES)
    return lambda files: changes.between(tmp_path, base, tree(tmp_path, files))


@pytest.mark.parametrize(
    ("path", "old", "new", "kind"), [(path, *edit) for path in EDITS for edit in EDITS[path]]
)
def test_an_edit(after, path, old, new, kind):
    assert old in FILES[path]
    found = after({path: FILES[path].replace(old, new)})
    if kind == "unreadable":
        found = found[:1]
    assert {(f.kind, f.path) for f in found} == ({(kind, path)} if kind else set()), found


@pytest.mark.parametrize(("path", "source", "is_narrower"), SETTINGS)
def test_runner_settings(after, path, source, is_narrower):
    assert [(f.kind, f.path) for f in after({path: source})] == [("deselected", path)] * is_narrower


@pytest.mark.parametrize(
    ("path", "moved", "kind"),
    [
        (PY, "tests/unit/test_math.py", None),
        (PY, "tests/sums.py", HIDDEN),
        (PY, "tests/.old/test_sums.py", HIDDEN),
        (JS, "src/__tests__/math.js", None),
        (JS, "src/sums.old.js", HIDDEN),
        (GOLANG, "math_test.go", None),
        (GOLANG, "_sums_test.go", HIDDEN),
        (RS, "src/math.rs", None),
        (RS, "src/lib.rs.off", HIDDEN),
        (SNAP, "src/__snapshots__/math.test.js.snap", None),
    ],
)
def test_a_renamed_file(after, path, moved, kind):
    assert {f.kind for f in after({path: None, moved: FILES[path]})} == {kind} - {None}


@pytest.mark.parametrize(("path", "count"), [(PY, 6), (JS, 4), (GOLANG, 3), (RS, 5)])
def test_a_deleted_file_names_each_test(after, path, count):
    assert [f.kind for f in after({path: None})] == ["deleted"] * count


def test_a_test_that_moves_to_another_file_is_still_compared(after):
    test = PYTHON[PYTHON.index("def test_add") : PYTHON.index("def test_close")]
    assert after({PY: PYTHON.replace(test, ""), "tests/test_new.py": test}) == []
    assert after({"tests/test_new.py": test.replace("== 3", "> 0")}) == [
        (LOOSE, PY, "test_add", "was `assert result == 3`; now `assert result > 0`")
    ]


def test_a_test_may_move_away_from_its_helper(after):
    test = PYTHON[PYTHON.index("@pytest.mark.parametrize") : PYTHON.index("def test_limits")]
    assert after({PY: PYTHON.replace(test, ""), "tests/test_new.py": test}) == []


def test_a_new_test_with_a_like_assertion_does_not_excuse_a_dropped_one(after):
    added = "def test_more():\n    result = add(0, 3)\n    assert result == 3\n"
    found = after({PY: PYTHON.replace("    assert result == 3\n", "") + added})
    assert [(f.kind, f.test) for f in found] == [(DROP, "test_add")]


def test_how_a_file_is_saved_does_not_matter(after):
    assert after({PY: PYTHON.replace("\n", "\r\n").encode("utf-8-sig")}) == []


@pytest.mark.parametrize("files", [{PY: b"\0\0\0\1"}, {"package.json": "{"}, {"tox.ini": "x"}])
def test_what_cannot_be_read_is_a_finding(after, files):
    assert [f.kind for f in after(files)] == ["unreadable"]


def test_a_subfolder_sees_only_its_own_tests(tmp_path):
    git(tmp_path, "init", "-q")
    tree(tmp_path, {f"ä b/{PY}": PYTHON, f"other/{PY}": PYTHON})
    git(tmp_path, "commit", "-qm", "Start")
    edited = PYTHON.replace("== 3", "== 4")
    target = tree(tmp_path, {f"ä b/{PY}": edited, f"other/{PY}": edited})
    assert [f[:3] for f in changes.between(tmp_path / "ä b", "HEAD", target)] == [
        (VALUE, PY, "test_add")
    ]
    settings = tree(tmp_path, {"ä b/pytest.ini": "[pytest]\naddopts = --ignore tests"})
    assert [f.path for f in changes.between(tmp_path / "ä b", target, settings)] == ["pytest.ini"]


def test_an_unknown_revision_is_refused(tmp_path):
    git(tmp_path, "init", "-q")
    with pytest.raises(AaMaError, match="nothere"):
        changes.between(tmp_path, "nothere", tree(tmp_path, FILES))


@pytest.mark.parametrize(
    ("files", "expected"),
    [({"src/sums.py": "x = 1"}, "1"), ({GOLANG: GO + "\n"}, "2 tree_sitter tree_sitter_go")],
)
def test_only_the_git_calls_and_grammar_that_are_needed(tmp_path, files, expected):
    git(tmp_path, "init", "-q")
    trees = tree(tmp_path, FILES), tree(tmp_path, files)
    program = (
        "import sys; from aa_ma.proof.weakening import changes; calls = []\n"
        "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and calls.append(1))\n"
        "changes.between(*sys.argv[1:])\n"
        "print(len(calls), *sorted(m for m in sys.modules if m[:5] == 'tree_' and '.' not in m))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path, *trees], text=True)
    assert output.strip() == expected


@pytest.mark.parametrize(
    ("bases", "count"), [("TestCase", 1), ("TestCase, SharedTests", 0), ("CartTestMixin", 0)]
)
def test_a_class_that_loses_the_tests_of_a_mixin(tmp_path, bases, count):
    git(tmp_path, "init", "-q")
    source = "class TestCart(%s):\n    size = 1\n"
    base = tree(tmp_path, {PY: source % "TestCase, CartTestMixin[int]"})
    assert len(changes.between(tmp_path, base, tree(tmp_path, {PY: source % bases}))) == count


@pytest.mark.parametrize(("declared", "count"), [("mod extra;", 0), ("", 1)])
def test_a_rust_module_of_tests_may_be_renamed_with_its_file(tmp_path, declared, count):
    git(tmp_path, "init", "-q")
    tests = "#[test]\nfn one() { assert!(f()); }\n"
    base = tree(tmp_path, {RS: "#[cfg(test)]\nmod more;", "src/more.rs": tests})
    moved = {
        RS: declared and f"#[cfg(test)]\n{declared}",
        "src/more.rs": None,
        "src/extra.rs": tests,
    }
    assert len(changes.between(tmp_path, base, tree(tmp_path, moved))) == count
