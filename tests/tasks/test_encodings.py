"""Files that are not UTF-8 are read right or refused. tests/released has those of 0.1.1."""

import subprocess
import sys

import pytest

from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from tests.repo import DRAFT

SENTENCES = {
    "gbk": "用户登录之后\uff0c系统会把会话保存在缓存中。如果缓存过期\uff0c就需要重新输入密码。",
    "big5": "使用者登入之後\uff0c系統會把工作階段存放在快取中。請重新輸入密碼。",
    "shift_jis": "利用者がログインすると、セッションはキャッシュに保存されます。再入力します。",
    "euc_kr": "사용자가 로그인하면 세션은 캐시에 저장됩니다. 암호를 다시 입력해야 합니다.",
    "cp1251": "После входа пользователя система хранит сеанс в кэше. Потом введите пароль.",
}
each_encoding = pytest.mark.parametrize("encoding", SENTENCES)


@each_encoding
def test_a_long_draft_is_read(repo, encoding):
    words = " ".join([SENTENCES[encoding]] * 6)
    repo.new_task("demo", DRAFT.replace("Greet the world.", words).encode(encoding))
    assert words in repo.read("plan")


@each_encoding
@pytest.mark.parametrize("length", [3, 5, 12, 30])
def test_a_short_text_is_refused(encoding, length):
    with pytest.raises(AaMaError, match=r"plan\.md is not UTF-8"):
        text.decode(f"# {SENTENCES[encoding][:length]}\n".encode(encoding), "plan.md")


def test_a_refused_draft_makes_no_task(repo):
    repo.write("draft.md", DRAFT.replace("Write it", "编写代码").encode("gbk"))
    said = repo.refused("new", "demo", "--from", "draft.md")
    assert "draft.md is not UTF-8" in said and "save it again as UTF-8" in said
    assert not (repo.root / ".claude/dev/active/demo").exists()


@each_encoding
def test_a_fact_is_appended_in_the_detected_encoding(demo, encoding):
    sentence = SENTENCES[encoding]
    before = ("# Reference\n\n## Facts\n" + f"- {sentence}\n" * 6).encode(encoding)
    path = demo.write(demo.path("reference"), before)
    demo.ok("fact", f"{sentence[:5]} ✓")
    assert path.read_bytes().startswith(before + f"- {sentence[:5]} ".encode(encoding))
    facts = demo.ok("show", "facts")
    assert sentence in facts and f"{sentence[:5]} ✓" in facts


@pytest.mark.parametrize(
    "words",
    ["£5", "à", "« été »", "„Größe“", "AÇÃO", "¿Él?", "på ö", "Þú", "päivää", "1º", "[a…]", "25°C"],
)
def test_a_few_western_characters_are_cp1252(words):
    assert text.decode(f"- {words}\n".encode("cp1252"), "f") == f"- {words}\n"


@pytest.mark.parametrize("words", ["Crème—noire", "日本語の設定—です", "Привет — мир"])
def test_a_stray_byte_leaves_the_rest_utf8(words):
    assert text.decode(words.encode().replace("—".encode(), b"\x97"), "f") == words


@pytest.mark.parametrize("added", ["Ã©", "Ïðèâåò"])
def test_an_edit_that_would_change_the_reading_is_refused(demo, added):
    before = "# Reference\n\n## Facts\n- Café\n".encode("cp1252")
    path = demo.write(demo.path("reference"), before)
    assert "save it again as UTF-8" in demo.refused("fact", added)
    assert path.read_bytes() == before


def test_utf8_and_cp1252_do_not_import_the_detector():
    code = (
        "import sys; from aa_ma.system.text import decode\n"
        "decode(b'caf\\xc3\\xa9', 'f'), decode(b'caf\\xe9', 'f')\n"
        "sys.exit('charset_normalizer' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
