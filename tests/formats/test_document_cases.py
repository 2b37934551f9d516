"""The small files of tests/cases/documents, whole and damaged."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from documents import extracted_here
from ole_files import msg, ppt
from support import write_files

from greplore import Corpus
from greplore.compile import Compiler
from greplore.formats.extracted import Refusal

pytestmark = pytest.mark.both

FOLDER = Path(__file__).parents[1] / "cases" / "documents"
CASES = [json.loads(line) for line in (FOLDER / "expect.jsonl").read_text("utf-8").splitlines()]
FILES = {case["file"]: (FOLDER / case["file"]).read_bytes() for case in CASES}
ALL_FORMATS = FILES | {"a.ppt": ppt([("Title", "Body")]), "a.msg": msg("Subject", "Body")}


def test_what_a_person_reads_in_each_file_is_found(make_corpus):
    corpus = make_corpus(FILES)
    for case in CASES:
        result = corpus.search(case["phrase"], mode="phrase")
        assert {passage.path for passage in result.passages} == {case["file"]}, case["name"]
        assert not result.skipped


def test_a_quotation_without_its_symbol_does_not_verify(make_corpus):
    corpus = make_corpus({"a.docx": FILES["docx_symbol.docx"]})
    assert corpus.verify('It says "Give 50 μg daily".').quotes[0].verified
    assert not corpus.verify('It says "Give 50 g daily".').quotes[0].verified


def test_a_damaged_file_costs_only_itself(make_corpus):
    cut = {name: data[: len(data) // 2] for name, data in ALL_FORMATS.items()}
    result = make_corpus({**cut, "whole.odt": FILES["odt.odt"]}).search("orchard gate")
    assert result.passages[0].path == "whole.odt"
    reasons = {skip.path: skip.reason for skip in result.skipped}
    for name in (name for name in cut if not name.endswith((".eml", ".mbox"))):
        assert "damaged" in reasons[name], name


@pytest.mark.parametrize(
    "name", [n for n in ALL_FORMATS if not n.endswith(("x", ".pdf"))] + ["mailbox.mbox"]
)
def test_any_damage_gives_consistent_text_or_a_reason(name):
    rng = random.Random(name)
    for _ in range(40):
        data = bytearray(ALL_FORMATS[name])
        for _ in range(rng.choice([1, 5, 40])):
            data[rng.randrange(len(data))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            result = extracted_here(name, bytes(data))
        except Refusal as refusal:
            assert str(refusal).isprintable() and "memory" not in str(refusal)
        else:
            offsets = [*result.pages, *(each[0] for each in (*result.headings, *result.parts))]
            assert all(0 <= offset <= len(result.text) for offset in offsets)
            assert len(result.text.encode()) < 100_000


@pytest.mark.parametrize(
    ("name", "real"),
    [
        ("a.doc", "rtf.rtf"),
        ("a.docx", "doc.doc"),
        ("a.xls", "xlsx_money.xlsx"),
        ("a.msg", "mail_qp.eml"),
    ],
)
def test_a_file_under_another_format_s_name_is_read_as_what_it_is(name, real):
    assert extracted_here(name, FILES[real]).text == extracted_here(real, FILES[real]).text


def test_text_and_web_pages_with_an_office_extension_are_read():
    assert extracted_here("point.msg", "float64 x\n").text == "float64 x\n"
    assert extracted_here("a.xls", "<table><td>a &amp; b</td></table>").text.strip() == "a & b"


def test_a_format_that_cannot_be_read_is_named(make_corpus):
    zipped = FILES["archive.zip"]
    files = {"a.pages": zipped, "b.png": b"\x89PNG\0", "c": FILES["form.pdf"], "id.key": "lamp"}
    result = make_corpus(files).search("lamp")
    reasons = {skip.path: skip.reason for skip in result.skipped}
    assert "Apple Pages document; export it" in reasons["a.pages"]
    assert "--ocr" in reasons["b.png"] and "PDF" in reasons["c"]
    assert result.passages[0].path == "id.key"


def test_plain_text_imports_no_format_s_library(root):
    write_files(root, {"a.txt": "a lamp", "LICENSE": "free"})
    script = (
        "import sys, greplore; assert greplore.Corpus(sys.argv[1]).search('lamp').passages;"
        "print([m for m in sys.argv[2:] if m in sys.modules])"
    )
    heavy = ["olefile", "xlrd", "chardet", "openpyxl", "pypdfium2", "greplore.formats.builtin"]
    heavy += ["webencodings", "compressed_rtf", "email"]
    assert subprocess.check_output([sys.executable, "-c", script, root, *heavy]).strip() == b"[]"


# Each file's text as version 0.1.0 read it, and hashed it for a companion.
FIRST_TEXTS = {
    "docx_symbol.docx": "Give 50 g daily.\n",
    "docx_altchunk.docx": "Terms\n",
    "form.pdf": "Repair request\nDetails:\n",
    "tex_accents.pdf": "On mesure tout apr`es la premi`ere étape.\n",
    "pptx_comment.pptx": "Plan\n",
    "xlsx_money.xlsx": "Sheet1\nItem\tValue\nRent\t1234.5\n",
    "mail_qp.eml": FILES["mail_qp.eml"].decode(),
    "rtf.rtf": FILES["rtf.rtf"].decode(),
    "dos.txt": ("Городская библиотека закрыта. " * 9).encode("cp855").decode("koi8-r"),
}


def companions_of(name, text, extra=""):
    from greplore.companions.stamp import text_hash

    body = "## Core Concepts\n- **Zebra**: stripes"
    stamp = f"greplore_companion: 1\nsource: {name}\nsource_sha256: {text_hash(text)}\n{extra}"
    content = f"---\n{stamp}model: m\nlanguages: []\nbody_sha256: {text_hash(body)}\n---\n\n{body}"
    return {f"_compiled/{Path(name).stem}_{kind}.md": content for kind in ("concepts", "faq")}


def test_an_older_companion_is_fresh_until_its_source_changes(root):
    sources = FILES | {"dos.txt": FIRST_TEXTS["dos.txt"].encode("koi8-r")}
    for name, text in FIRST_TEXTS.items():
        write_files(root, {name: sources[name], **companions_of(name, text)})
    assert Compiler(root).status().compiled == len(FIRST_TEXTS)
    write_files(root, {"form.pdf": FILES["typed_note.pdf"], "rtf.rtf": "{\\rtf1 new}"})
    assert Compiler(root).status().stale == 2
    passages = Corpus(root).search("zebra", mode="phrase", limit=50).passages
    assert len(passages) == 2 * len(FIRST_TEXTS)
    assert {Path(p.path).name.partition("_")[0] for p in passages if p.stale} == {"form", "rtf"}


def test_a_newer_companion_goes_stale_when_a_form_is_filled(root):
    from greplore.companions.stamp import stamped, text_hash

    blank = text_hash(FIRST_TEXTS["form.pdf"])
    text = stamped("body", source="form.pdf", source_hash=blank, model="m", languages=[])
    write_files(root, {"form.pdf": FILES["form.pdf"], "_compiled/form_faq.md": text})
    assert Compiler(root).status().stale == 1
