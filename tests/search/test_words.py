import pytest

from aa_ma.system import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open storage/db.py, busy_timeout=5", "open storage db py busy timeout 5"),
        ("缓存过期", "缓存 存过 过期"),
        ("Redisの設定。値", "redis の設 設定 値"),
        ("\uff21\uff30\uff29 Cafe\u0301 “Straße”", "api café strasse"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("\u26a0\ufe0fstop \udc80", "stop"),
        ("", ""),
    ],
)
def test_split(text, expected):
    assert words.split(text) == expected.split()


def test_kept_punctuation_stays_in_its_word():
    assert words.split("C++, C# or C", keep="+#") == ["c++", "c#", "or", "c"]
    assert words.split("C++") == ["c"]
