"""Files that 0.1.1 read, and wrote back as they were saved."""

import codecs
from typing import NamedTuple

import pytest

from aa_ma.memory.api import Memory

WIDE = "Café “thé” 日本 🙂"


class Form(NamedTuple):
    encoding: str
    words: str = WIDE  # all that the file holds outside ASCII
    mark: bytes = b""
    newline: str = "\n"

    def encode(self, text):
        return text.replace("\n", self.newline).encode(self.encoding, "surrogateescape")

    def save(self, text):
        return self.mark + self.encode(text.replace("WORDS", self.words))

    @property
    def read(self):
        """A stray byte in UTF-8 is taken for cp1252."""
        return self.words.replace("\udc97", "—").replace("\udce9", "é")


FORMS = {
    "utf-8": Form("utf-8"),
    "utf-8 crlf": Form("utf-8", newline="\r\n"),
    "utf-8 cr": Form("utf-8", newline="\r"),
    "utf-8 bom": Form("utf-8", mark=codecs.BOM_UTF8),
    "utf-8 stray bytes": Form("utf-8", "Crème \udc97 caf\udce9 noir"),
    "utf-8 bom, stray byte": Form("utf-8", "Crème \udc97 noire", codecs.BOM_UTF8),
    "utf-16-le bom": Form("utf-16-le", mark=codecs.BOM_UTF16_LE, newline="\r\n"),
    "utf-16-be bom": Form("utf-16-be", mark=codecs.BOM_UTF16_BE),
    "utf-16-le": Form("utf-16-le", newline="\r\n"),
    "utf-16-le, only ascii": Form("utf-16-le", "Plain"),
    "utf-32-le bom": Form("utf-32-le", mark=codecs.BOM_UTF32_LE),
    "utf-32-be bom": Form("utf-32-be", mark=codecs.BOM_UTF32_BE),
    "cp1252 one accent": Form("cp1252", "Café"),
    "cp1252 one apostrophe": Form("cp1252", "It’s done", newline="\r\n"),
    "cp1252 quotes and dash": Form("cp1252", "“Done” – nearly…"),
    "cp1252 signs": Form("cp1252", "5 € or £4 at 20°"),
    "cp1252 french": Form("cp1252", "Où est la crème brûlée, sœur"),
    "cp1252 german": Form("cp1252", "Größe ändern", newline="\r"),
    "cp1252 spanish": Form("cp1252", "¿Mañana, señor?"),
    "cp1252 portuguese": Form("cp1252", "Configuração"),
    "cp1252 nordic": Form("cp1252", "Blåbær på øya"),
}
ROADMAP = """\
## Milestone 1: Build
- Status: ACTIVE
- Acceptance Criteria: It works

### Task 1.1: WORDS
- Status: PENDING
- Mode: AFK
- Acceptance Criteria: It is there
"""
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@each_form
def test_a_roadmap_is_read_and_edited_in_place(repo, form):
    repo.old_task("demo", form.save(ROADMAP))
    repo.ok("start", "1.1")
    assert repo.path("tasks").read_bytes() == form.save(ROADMAP.replace("PENDING", "ACTIVE"))
    assert repo.json("next")["title"] == form.read


@each_form
def test_a_fact_is_appended_in_the_files_own_encoding(repo, form):
    repo.old_task("demo", ROADMAP)
    before = form.save("# Reference\n\n## Facts\n- WORDS\n")
    path = repo.write(repo.path("reference"), before)
    repo.ok("fact", "Thé ✓")
    after = path.read_bytes()
    stored = "Thé &#10003;" if form.encoding == "cp1252" else "Thé ✓"
    assert after.startswith(before + form.encode(f"- {stored}"))
    assert after.endswith(form.encode("-->\n"))
    facts = repo.ok("show", "facts")
    assert form.read in facts and "Thé ✓" in facts


@each_form
def test_a_draft_is_read(repo, form):
    repo.new_task("demo", form.save(f"# Demo\n\n{ROADMAP}"))
    assert f"Task 1.1: {form.read}\n" in repo.read("tasks")


@each_form
def test_a_note_is_read_and_the_text_around_a_block_is_kept(repo, form):
    repo.write(".claude/dev/memory/tea.md", form.save("# Tea\n\nWORDS\n"))
    assert [note.body for note in Memory(repo.root).notes()] == [form.read]
    before = form.save("# Agents\n\nWORDS\n")
    path = repo.write("AGENTS.md", before)
    Memory(repo.root).disclose()
    assert path.read_bytes().startswith(before + form.encode("\n<!-- aa-ma:notes:start -->\n"))
