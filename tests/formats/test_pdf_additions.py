"""Forms, notes and scans."""

import io
import json
import shutil

import pytest
from documents import column, extracted_here, flat, pdf, saved
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from support import lacking, write_files

from greplore import Corpus
from greplore.errors import InputError
from greplore.formats import ReadOptions
from greplore.formats.extracted import Refusal

SCANNED = "The keeper lit the lamp at sunset"


def drawn(draw):
    canvas = Canvas(file := io.BytesIO(), pagesize=(600, 800))
    draw(canvas)
    canvas.showPage()
    canvas.save()
    return file.getvalue()


@pytest.fixture
def picture():
    if not shutil.which("tesseract"):
        lacking("install Tesseract")
    import pypdfium2

    page = pypdfium2.PdfDocument(pdf([(20, 760, SCANNED, 18)]))[0]
    page.render(scale=2, crop=(0, 730, 400, 0)).to_pil().save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_form_s_values_stand_by_their_labels():
    def draw(canvas):
        for y, label in ((700, "Name:"), (660, "Roof:"), (620, "PIN:")):
            canvas.drawString(72, y, label)
        canvas.drawString(100, 580, "Urgent")
        form, size = canvas.acroForm, {"height": 18, "x": 130}
        form.choice(name="b", value="s", options=[("Slate", "s"), ("Tile", "t")], y=655, **size)
        form.textfield(name="a", value="Ana Ruiz", y=695, **size)
        form.textfield(name="c", value="1234", fieldFlags="password", y=615, **size)
        form.checkbox(name="d", checked=True, x=72, y=575, size=16)
        canvas.textAnnotation("Call first", (0, 0, 9, 9))

    text = flat(extracted_here("a.pdf", drawn(draw)).text)
    assert text.replace(" Call first", "") == "Name: Ana Ruiz Roof: Slate PIN: ☒ Urgent"
    assert "Call first" in text


def test_a_backtick_beside_a_letter_is_no_accent():
    assert extracted_here("a.pdf", pdf(column(["run `env` or a^e"]))).text == "run `env` or a^e\n"


def test_a_file_attached_to_a_pdf_is_read():
    import pypdfium2

    document = pypdfium2.PdfDocument(pdf(column(["Cover"])))
    document.new_attachment("terms.txt").set_data(b"the tenant pays")
    assert (
        flat(extracted_here("a.pdf", saved(document)).text) == "Cover [terms.txt] the tenant pays"
    )


def test_ocr_reads_scans_and_says_so_in_each_door(picture, root, cli):
    def draw(canvas):
        canvas.drawString(72, 700, "A typed first page about herons.")
        canvas.showPage()
        canvas.drawImage(ImageReader(io.BytesIO(picture)), 0, 600, 400, 70)

    write_files(root, {"a.pdf": drawn(draw), "b.png": picture})
    plain = Corpus(root).search("keeper")
    assert not plain.passages and all("--ocr" in skip.reason for skip in plain.skipped)
    corpus = Corpus(root, ocr=True)
    result = corpus.search(SCANNED, mode="phrase", context=0)
    assert {(p.path, p.page, p.ocr) for p in result.passages} == {
        ("a.pdf", 2, True),
        ("b.png", None, True),
    }
    assert not result.skipped and not corpus.search("herons", context=0).passages[0].ocr
    assert corpus.verify(f'It says "{SCANNED}".').quotes[0].ocr
    assert "(from OCR)" in cli("search", "keeper", root, "--ocr").stdout
    assert json.loads(cli("search", "keeper", root, "--ocr", "--json").stdout)["passages"][0]["ocr"]
    assert corpus.read("a.pdf").ocr and not corpus.read("a.pdf", end_line=1).ocr
    assert "(from OCR)" in cli("read", "b.png", root, "--ocr").stderr


def test_ocr_reads_pictures_among_text(picture):
    from docx import Document

    def draw(canvas):
        canvas.drawString(72, 700, "Typed.")
        canvas.drawImage(ImageReader(io.BytesIO(picture)), 0, 500, 400, 70)

    document = Document()
    document.add_paragraph("Typed.")
    document.add_picture(io.BytesIO(picture))
    for name, data in (("a.docx", saved(document)), ("a.pdf", drawn(draw))):
        result = extracted_here(name, data, ReadOptions(ocr="eng"))
        assert result.text.startswith("Typed.")
        assert [result.text[a:b] for a, b in result.ocr] == [SCANNED]


def test_a_list_of_paths_is_not_taken_for_a_picture(picture, tmp_path):
    (tmp_path / "other.png").write_bytes(picture)
    with pytest.raises(Refusal, match="not a kind of picture"):
        extracted_here("a.png", f"{tmp_path / 'other.png'}\n", ReadOptions(ocr="eng"))


def test_a_missing_language_is_named(picture, root):
    with pytest.raises(InputError, match="tesseract-ocr-xyz"):
        Corpus(root, ocr="eng+xyz")


def test_ocr_without_tesseract_says_how_to_install_it(root, monkeypatch):
    monkeypatch.setenv("PATH", str(root))
    with pytest.raises(InputError, match="apt install tesseract-ocr"):
        Corpus(root, ocr=True)
