import bz2
import datetime
import gzip
import json
import lzma
import time

import pytest
from documents import column, docx, epub, extracted, extracted_here, flat, pdf, run, saved, zipped
from hypothesis import given
from hypothesis import strategies as st

from greplore.formats import Unreadable, extract_all
from greplore.text.lines import split_lines


def test_word_reads_as_with_all_changes_accepted():
    body = (
        f"<w:p>{run('The light')}{run('house is ')}"
        "<w:del><w:r><w:delText>not </w:delText></w:r></w:del>"
        f"<w:moveFrom>{run('elsewhere ')}</w:moveFrom><w:ins>{run('now ')}</w:ins>"
        f"<w:r><w:instrText>PAGEREF x</w:instrText></w:r>{run('open for 10')}"
        '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r>'
        f"<w:r><w:pict><w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent></w:pict></w:r>"
        f"{run(' days.')}</w:p>"
        f"<w:tbl><w:tr><w:tc><w:p>{run('Oil')}</w:p></w:tc><w:tc><w:p>{run('3 tins')}</w:p></w:tc>"
        f"</w:tr><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run('Gone')}</w:p></w:tc></w:tr></w:tbl>"
    )
    file = docx(body, footnotes=f"<w:footnote><w:p>{run('Except in fog.')}</w:p></w:footnote>")
    assert extracted("a.docx", file).text.split("\n\n") == [
        "The lighthouse is now open for 10² days.",
        "In a box",
        "Oil\t3 tins",
        "[Footnotes]",
        "Except in fog.\n",
    ]


def test_word_headings_and_page_headers():
    from docx import Document

    document = Document()
    document.add_heading("Duties", 2)
    document.add_paragraph("Trim the wick.")
    document.sections[0].header.paragraphs[0].text = "Harbour Trust"
    result = extracted("a.DOCX", saved(document))
    assert result.headings[0] == (0, 2, "Duties")
    assert "Harbour Trust" in result.text


def test_slides_are_pages_in_the_order_shown():
    from pptx import Presentation

    deck = Presentation()
    for title in ("Second", "First"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = f"{title} point"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    table = slide.shapes.add_table(1, 2, 0, 0, 100, 100).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Oil", "3 tins"
    order = deck.element.sldIdLst
    order.append(order[0])
    result = extracted("a.pptx", saved(deck))
    first, second = result.text[: result.pages[1]], result.text[result.pages[1] :]
    assert flat(first) == "First First point Oil 3 tins Speak slowly"
    assert flat(second) == "Second Second point"


def test_cells_read_as_they_are_shown():
    from openpyxl import Workbook

    book = Workbook()
    book.active.title = "Stores"
    book.active.append(["Lamp\noil", 0.1 + 0.2, datetime.date(2024, 3, 1), 0.25, True])
    book.active["D1"].number_format = "0%"
    book.create_sheet("Far")["XFD9000"] = "corner"
    result = extracted("a.xlsx", saved(book))
    row = "Lamp oil\t0.3\t2024-03-01\t25%\tTRUE\t[stored: 0.25]"
    assert result.text == f"Stores\n{row}\n\nFar\n\tcorner\n"
    assert [title for _, _, title in result.headings] == ["Stores", "Far"]


def test_a_book_follows_its_spine():
    chapters = {
        "a.xhtml": '<p>It ended <span epub:type="pagebreak">7</span>\n well.</p>',
        "z z.xhtml": "<head><title/><script/></head><h1>One</h1><p>It <i>be</i>gan.</p>",
    }
    result = extracted("a.epub", epub(chapters, ["z z.xhtml", "a.xhtml"]))
    assert result.text == "One\n\nIt began.\n\nIt ended well.\n"
    assert result.headings == [(0, 1, "One")]


def test_html_keeps_its_lines_and_loses_its_scripts():
    page = (
        "<style>p { color: red }\n</style><script>var a = '<p>no</p>'</script><!-- nor\nthis -->\n"
        "<h2>Tides &amp; <b>times</b><a>¶</a></h2><td>a</td><td>b&#10;c</td>\n"
        "<p>See <a\nhref=x>the table</a\n>, or 10<sup>3</sup> <ruby>漢<rt>kan</ruby>字."
    )
    result = extracted("a.html", page)
    lines = [line.strip() for line in split_lines(result.text)]
    assert lines == ["", "", "", "Tides & times¶ a b c", "See", "the table,", "or 10³ 漢字."]
    assert result.headings == [(3, 2, "Tides & times")]
    assert result.markup == page


def test_what_is_never_closed_hides_nothing_and_takes_no_time():
    page = '<p>one<span class="pagenum">7<p>two' + "<a " * 50_000
    assert flat(extracted("a.html", page).text) == "one two"


FRAGMENTS = ["<p>", "</p>", "<b\n>", "<script>", "</script>", "<!--", "-->", "<pre>", "<h1>", "<"]
FRAGMENTS += [
    "\n",
    "\r\n",
    "\r",
    " ",
    "word",
    "字",
    "&#10;",
    "&#xD",
    "&amp",
    "<![x[",
    "<![CDATA[",
    "]]>",
]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_html_text_has_the_lines_of_its_file(page):
    assert len(split_lines(extracted_here("a.html", page).text)) == len(split_lines(page))


@pytest.mark.parametrize(
    ("declared", "saved_as", "text"),
    [
        ("gb2312", "gb18030", "黄芪"),
        ("big5", "big5", "黃耆"),
        ("Shift_JIS", "cp932", "灯台"),
        ("iso-2022-jp", "iso2022_jp", "灯台"),
        ("koi8-r", "koi8-r", "маяк"),
        ("iso-8859-1", "cp1252", "“café”"),
        ("iso-8859-1", "utf-8", "café"),
        ("gbk", "utf-16", "黄芪"),
        ("utf-16", "utf-8", "café"),
        ("zlib", "utf-8", "plain"),
    ],
)
def test_html_is_read_in_its_charset(declared, saved_as, text):
    page = f'<meta http-equiv="Content-Type" content="text/html; charset={declared}"><p>{text}'
    assert extracted("a.htm", page.encode(saved_as)).text.strip() == text


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('\\u"/\n')))
def test_json_escapes_become_text_on_the_same_line(text):
    shown = text.replace("\n", " ")
    assert extracted("a.jsonl", f"1\n{json.dumps(text)}\n").text == f'1\n"{shown}"\n'


def test_a_notebook_cell_reads_on_across_its_lines():
    cell = {"source": ["the 灯台 at\n", 'the "end"'], "data": {"image/png": "iVBORw0KGgo"}}
    file = json.dumps({"cells": [cell]}, indent=1)
    text = extracted("a.ipynb", file).text
    assert 'the 灯台 at the "end"' in flat(text) and "iVBOR" not in text
    assert text.count("\n") == file.count("\n")


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_as_what_they_hold(ending, module):
    assert (
        extracted(f"a.txt.{ending}", module.compress("灯台\r\n".encode("utf-16"))).text
        == "灯台\r\n"
    )
    assert extracted(f"a.html.{ending}", module.compress(b"<b>light</b>")).text.strip() == "light"


def test_each_unreadable_file_has_its_reason():
    good = pdf(column(["some words"]))
    drm = {"META-INF/encryption.xml": '<e><CipherReference URI="o/a.xhtml"/></e>'}
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    files = {
        "scan.pdf": (pdf("picture"), "a scan"),
        "blank.pdf": (pdf([]), "no text"),
        "locked.pdf": (pdf(column(["secret"]), encrypt="password"), "encrypted"),
        "cut.pdf": (good[:200], "damaged"),
        "empty.pdf": (b"", "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "cut.docx": (docx("<w:p/>")[:50], "damaged"),
        "other.xlsx": (zipped({"a": "b"}), "damaged"),
        "laughs.docx": (
            zipped({"word/document.xml": f'<!DOCTYPE d [<!ENTITY e0 "ha">{laughs}]><d>&e9;</d>'}),
            "damaged",
        ),
        "deep.docx": (docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "nested too deeply"),
        "drm.epub": (epub({"a.xhtml": "x"}, ["a.xhtml"], drm), "encrypted"),
        "cut.txt.gz": (gzip.compress(b"words " * 99)[:-9], "damaged"),
        "picture.gz": (gzip.compress(b"\x89PNG\0\0"), "binary"),
    }
    results = dict(extract_all((name, content) for name, (content, _) in files.items()))
    for name, (_, reason) in files.items():
        assert isinstance(results[name], Unreadable) and reason in results[name].reason, name


def test_bombs_are_refused_quickly():
    bombs = {"a.gz": gzip.compress(b"a" * (1 << 20)) * 5000, "a.docx": docx("<w:p/>" * 6_000_000)}
    started = time.monotonic()
    assert all("limit" in result.reason for _, result in extract_all(bombs.items()))
    assert time.monotonic() - started < 20
