import pytest

from aa_ma.tasks.markdown import fences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```py\nb\n```\nc", [(2, 4, "```", "py", True)]),
        ("````\n```\n````\n~~~\n~~~", [(1, 3, "````", "", True), (4, 5, "~~~", "", True)]),
        ("- ```\n  a\n\n  ```\n", [(1, 4, "```", "", True)]),
        ("> ```\n> a\n> ```\n", [(1, 3, "```", "", True)]),
        ("```\na", [(1, 2, "```", "", False)]),
        ("```\n\n", [(1, 2, "```", "", False)]),
        ("```", [(1, 1, "```", "", False)]),
        ("- ```\n  a\nb\n", [(1, 2, "```", "", False)]),
        ("```inline``` code", []),
        ("<!--\n```\n-->", []),
    ],
)
def test_fences(text, expected):
    assert fences(text) == expected
