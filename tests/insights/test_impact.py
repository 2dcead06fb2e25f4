import pytest

from tests.insights.history import commit
from tests.repo import Repo


def impact(repo, path, **options):
    return repo.json("impact", path, **options)["paths"][0]


def paths(rows):
    return {row["path"] for row in rows}


@pytest.mark.parametrize(
    ("target", "users", "others"),
    [
        (
            "shop/cart.py",
            ["from shop import cart", "from .cart import add", "    cart,", "x = 'shop.cart'"],
            ["cart = []", "import carton", "# import the cart first", "from toys import cart"],
        ),
        (
            "web/cart/index.ts",
            ["import {a} from './cart'", "} from '../cart';", "const c = require('cart')"],
            ["const index = 1", "import x from './shopping-cart'"],
        ),
        ("src/cart.rs", ["pub mod cart;", "use crate::cart::Item;"], ["let cart = 1;"]),
        ("pkg/cart/add.go", ['\t"example.invalid/m/pkg/cart"'], ["func add() {}"]),
        ("app/Cart.java", ["Cart c = new Cart();"], ["CartItem c;"]),
        ("inc/cart.h", ['#include "cart.h"'], ["int cart;"]),
        ("bin/run", ["exec bin/run"], ["we run it"]),
        ("conf/[a].json", ["open('[a].json')"], ["a.json"]),
    ],
)
def test_references_by_language(repo, target, users, others):
    repo.write(target, "")
    repo.write("toys/cart.py", "")
    for name, lines in (("user", users), ("other", others)):
        for number, line in enumerate(lines):
            repo.write(f"{name}{number}", f"first\n{line}\n")
    found = impact(repo, target)
    assert paths(found["dependants"]) == {f"user{number}" for number in range(len(users))}
    assert {row["line"] for row in found["dependants"]} == {2}
    assert found["reach"] == ("medium" if len(users) > 2 else "low")


def test_tests_docs_and_ignored_files_are_not_dependants(repo):
    for path in ("cart.py", "tests/test_x.py", "guide.md", "build/out.py", *"abcdef"):
        repo.write(path, "import cart\n")
    repo.write(".gitignore", "build/\n")
    found = impact(repo, "../cart.py", cwd="tests")
    assert (paths(found["dependants"]), found["reach"]) == (set("abcdef"), "high")
    assert (paths(found["tests"]), paths(found["docs"])) == ({"tests/test_x.py"}, {"guide.md"})


def test_companions_are_followed_across_a_rename_and_sweeps_do_not_count(repo):
    for _ in range(2):
        commit(repo, "pair", {"old.py": 9, "schema.sql": 1})
        commit(repo, "sweep", {"old.py": 1, **{f"f{n}": 1 for n in range(40)}})
    repo.git("mv", "old.py", "new.py")
    commit(repo, "rename", {"once.txt": 1})
    assert impact(repo, "new.py")["changes_with"] == {"schema.sql": 2}
    assert "Changes with: schema.sql 2/5" in repo.ok("impact", "new.py")
    assert impact(repo, "old.py")["commits"] == 5


def test_tasks_that_changed_or_name_it(demo):
    demo.write("greet.py", "print('hi')\n")
    demo.ok("done", "1.1", "--result", "written", "--stage", "greet.py")
    demo.write(".claude/dev/completed/old/old-plan.md", "lib/greet.py\nLeave `greet.py` alone.\n")
    found = impact(demo, "greet.py")
    assert [(t["name"], t["commits"]) for t in found["tasks"]] == [("demo", 1), ("old", 0)]
    assert found["tasks"][1]["mention"] == ".claude/dev/completed/old/old-plan.md:2"
    assert found["dependants"] == found["docs"] == []


def test_a_wrong_path_is_refused_not_called_safe(repo):
    assert "neither in the project nor in its history" in repo.refused("impact", "typo.py")
    assert "out of the project" in repo.refused("impact", "..")
    assert "whole project" in repo.refused("impact", ".")


def test_a_folder_without_git(tmp_path):
    plain = Repo(tmp_path)
    plain.write("lib/a.py", "import lib.b\n")
    plain.write("main.py", "from lib import a\n")
    assert paths(impact(plain, "lib")["dependants"]) == {"main.py"}
    assert "not a git repository" in plain.ok("impact", "lib/a.py")


@pytest.mark.parametrize(
    ("target", "near", "deep"),
    [
        ("shop/__init__.py", "from . import RATE", "from .. import RATE"),
        ("shop/index.ts", "import {rate} from '.'", "const s = require('../index.js')"),
        ("shop/mod.rs", "use super::RATE;", "use super::super::RATE;"),
    ],
)
def test_a_package_is_reached_from_inside_without_its_name(repo, target, near, deep):
    repo.write(target, "")
    lines = {"shop/a": near, "shop/sub/b": deep, "shop/sub/c": near, "shop/d": deep, "toys/e": near}
    for path, line in lines.items():
        repo.write(path, f"{line}\n")
    assert paths(impact(repo, target)["dependants"]) == {"shop/a", "shop/sub/b"}
