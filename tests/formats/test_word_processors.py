import struct
from xml.sax.saxutils import escape

import pytest
from documents import WORD, docx, extracted_here, run, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from ole_files import doc, ppt

from greplore.formats.extracted import Refusal
from greplore.formats.numbering import spelled

WORDS = st.text("abzéж灯😀{}\\<&", min_size=1, max_size=8)
PARAGRAPHS = st.lists(st.lists(WORDS, min_size=1, max_size=3), min_size=1, max_size=4)
few = settings(max_examples=30)


def paragraphs_of(name, data):
    return extracted_here(name, data).text.rstrip("\n").split("\n\n")


def linked(kind, target):
    return (
        f'<Relationships><Relationship Id="r1" Type="x/{kind}" Target="{target}"/></Relationships>'
    )


def odt(body, styles="", kind="text"):
    content = (
        f"<d><automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></d>"
    )
    return zipped({"content.xml": content})


def test_word_s_symbols_are_read_and_an_unknown_one_leaves_a_mark():
    def sym(font, code):
        return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'

    field = (
        '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
        '<w:r><w:instrText>SYMBOL 176 \\f "Symbol"</w:instrText></w:r>'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )
    styled = '<w:r><w:rPr><w:rStyle w:val="G"/></w:rPr><w:t>m</w:t></w:r>'
    emoji = '<w:r><w:symEx w:font="Segoe UI Emoji" w:char="1F600"/></w:r>'
    body = f"<w:p>{run('50 ')}{styled}{run('g at ')}{sym('Symbol', 'F02D')}{run('20 ')}{field}"
    body += f"{run('C ')}{sym('Wingdings', 'F0FC')}{sym('Webdings', 'F021')}{emoji}</w:p>"
    style = '<w:style w:styleId="G"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>'
    assert paragraphs_of("a.docx", docx(body, styles=style)) == ["50 μg at −20 °C ✓\ufffd😀"]


def test_clauses_have_the_numbers_that_word_shows():
    forms = [("decimal", "Article %1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (form, text) in enumerate(forms)
    )
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{change}</w:num>'
        for n, change in ((1, ""), (2, again))
    )
    items = [(1, 0), (1, 1), (1, 2), (1, 2), (1, 1), (1, 2), (0, 0), (1, 0), (2, 0), (2, 1)]
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{use}"/></w:numPr></w:pPr>'
        f"{run('x')}</w:p>"
        for use, depth in items
    )
    labels = [
        text[:-1].strip() for text in paragraphs_of("a.docx", docx(body, numbering=numbering))
    ]
    assert "|".join(labels) == "Article 1|1.1|(a)|(b)|1.2|(a)||Article 2|Article 7|7.1"


@given(st.integers(1, 3999))
def test_roman_numerals_add_up(number):
    values = [
        {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}[c]
        for c in spelled(number, "lowerRoman")
    ]
    assert number == sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


@pytest.mark.parametrize(
    ("number", "style", "text"),
    [
        (28, "upperLetter", "BB"),
        (112, "ordinal", "112th"),
        (105, "chineseCounting", "一百零五"),
        (12, "chineseCounting", "十二"),
    ],
)
def test_other_styles_of_numbers(number, style, text):
    assert spelled(number, style) == text


@pytest.mark.parametrize(
    ("name", "chunk"),
    [
        ("c.rtf", "{\\rtf1 the inner text}"),
        ("c.docx", docx(f"<w:p>{run('the inner text')}</w:p>")),
        ("c.mht", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>the <b>inner</b> text"),
    ],
    ids=["rtf", "docx", "mht"],
)
def test_an_embedded_body_is_read_in_its_place(name, chunk):
    body = f'<w:p>{run("Before")}</w:p><w:altChunk w:id="r1"/><w:p>{run("After")}</w:p>'
    parts = {
        "word/document.xml": f"<w:document {WORD}>{body}</w:document>",
        "word/_rels/document.xml.rels": linked("aFChunk", name),
    }
    whole = zipped(parts | {f"word/{name}": chunk})
    assert paragraphs_of("a.docx", whole) == ["Before", "the inner text", "After"]
    assert "embedded text" in extracted_here("a.docx", zipped(parts)).omission


def test_a_damaged_side_part_is_named_and_the_body_is_read():
    result = extracted_here("a.docx", docx(f"<w:p>{run('Body')}</w:p>", comments="<cut"))
    assert (result.text, result.omission) == ("Body\n", "word/comments.xml: damaged")


@few
@given(PARAGRAPHS, st.integers(0, 2))
def test_rtf_gives_back_its_paragraphs(paragraphs, fallback):
    def escaped(word):
        units = struct.iter_unpack("<h", word.encode("utf-16-le"))
        return "".join(f"\\u{unit} " + "\\'3f" * fallback for (unit,) in units)

    body = "\\par\r\n".join("".join(f"{{\\b {escaped(w)}}}" for w in words) for words in paragraphs)
    data = f"{{\\rtf1\\uc{fallback}{{\\*\\unknown no}}{body}}}"
    assert paragraphs_of("a.rtf", data) == list(map("".join, paragraphs))


def test_rtf_symbols_code_pages_changes_and_notes():
    data = (
        r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Times;}{\f1\fcharset2 Symbol;}"
        r"{\f2\fcharset134 Sun;}}"
        r"{\header Top}{\outlinelevel0 \'c4\'ee\'e7\'e0\par}50 {\f1 m}g{\footnote At night.} at 10"
        r"{\super 2}{\deleted  not}{\v  hidden} {\f2\'b5\'c6}{\pict\bin2 }}} "
        r'{\field{\*\fldinst SYMBOL 176 \\f "Symbol"}{\fldrslt\f1 \'b0}}C\par'
        r"\intbl a\cell b\cell\row\pard}"
    )
    result = extracted_here("a.rtf", data)
    assert result.text.split("\n\n") == [
        *(
            "Доза",
            "50 μg at 10² 灯 °C",
            "a\tb",
            "[Footnotes]",
            "At night.",
            "[Page headers]",
            "Top\n",
        )
    ]
    assert (result.headings[0], result.omission) == ((0, 1, "Доза"), None)


@few
@given(PARAGRAPHS)
def test_doc_gives_back_its_paragraphs(paragraphs):
    runs = [(word, b"") for words in paragraphs for word in [*words, "\r"]]
    assert paragraphs_of("a.doc", doc(runs)) == list(map("".join, paragraphs))


def test_doc_symbols_fields_changes_and_notes():
    runs = [
        ("50 ", b""),
        ("(", struct.pack("<HHH", 0x6A09, 1, 0xF06D)),
        ("g \x13 HYPERLINK x \x14at\x15 ", b""),
        ("not ", struct.pack("<HB", 0x0800, 1)),
        ("-", struct.pack("<HH", 0x4A4F, 1)),
        ("20\x02\r", b""),
    ]
    data = doc(runs, footnote="\x02At night.\r")
    assert paragraphs_of("a.doc", data) == ["50 μg at −20", "[Footnotes]", "At night."]


@few
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5))
def test_ppt_has_a_page_for_each_slide_in_the_order_shown(slides):
    result = extracted_here("a.ppt", ppt(slides))
    pages = [
        result.text[a:b].split()
        for a, b in zip(result.pages, [*result.pages[1:], None], strict=True)
    ]
    assert pages == list(map(list, slides))
    assert [title for _, _, title in result.headings] == [title for title, _ in slides]


@few
@given(PARAGRAPHS)
def test_opendocument_gives_back_its_paragraphs(paragraphs):
    body = "".join(
        f"<p>{'<s/>'.join(f'<span>{escape(w)}</span>' for w in words)}</p>" for words in paragraphs
    )
    assert paragraphs_of("a.odt", odt(body)) == list(map(" ".join, paragraphs))


def test_opendocument_lists_notes_and_changes():
    styles = (
        '<list-style name="L"><n level="1" num-format="1" num-suffix="."/>'
        '<n level="2" num-format="a" display-levels="2"/></list-style>'
        '<style name="G"><text-properties font-name="Symbol"/></style>'
    )
    body = (
        '<tracked-changes><p>gone</p></tracked-changes><h outline-level="2">Dose</h>'
        '<list style-name="L"><list-item><p>50 <span style-name="G">m</span>g<note>'
        "<note-citation>1</note-citation><note-body><p>At night.</p></note-body></note> daily</p>"
        "<list><list-item><p>with water</p></list-item></list></list-item></list>"
    )
    assert paragraphs_of("a.odt", odt(body, styles)) == [
        *("Dose", "1. 50 μg daily", "1.a with water", "[Footnotes]", "At night.")
    ]


def test_opendocument_sheets_and_slides():
    sheet = (
        '<table name="S"><table-row><table-cell value="742"><p>00742</p></table-cell>'
        '<table-cell number-columns-repeated="16000"/></table-row>'
        '<table-row number-rows-repeated="1048575"><table-cell/></table-row></table>'
    )
    assert (
        extracted_here("a.ods", odt(sheet, kind="spreadsheet")).text == "S\n00742\t[stored: 742]\n"
    )
    slides = (
        '<page/><page><frame><p>Body</p></frame><frame class="title"><p>Plan</p></frame></page>'
    )
    result = extracted_here("a.odp", odt(slides, kind="presentation"))
    assert (result.text, result.pages) == ("Plan\n\nBody\n", [0, 0])


@pytest.mark.parametrize(
    ("instruction", "shown"),
    [
        (r'EQ \* jc2 \* "Font:MS Mincho" \* hps11 \o\ad(\s\up 10(とうきょう),東京)', "東京"),
        (r"eq \f(1,2)", " 1/2"),
        (r"EQ \r(3,x)", "\ufffd"),
        (r"EQ \r(3,x)+\o(\s\up 9(a),b)", "\ufffd"),
        ("MACROBUTTON NoMacro [Your name]", "[Your name]"),
        (r"MACROBUTTON NoMacro [Your name] \* MERGEFORMAT ", "[Your name]"),
    ],
)
def test_a_field_that_word_draws_from_its_instruction_is_not_lost(instruction, shown):
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "end"))
    field = f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{end}"
    escaped = instruction.replace("\\", "\\\\")
    files = {
        "a.docx": docx(f"<w:p>{run('1')}{field}{run('.')}</w:p>"),
        "a.doc": doc([(f"1\x13{instruction}\x15.\r", b"")]),
        "a.rtf": (r"{\rtf1 1{\field{\*\fldinst " + escaped + r"}{\fldrslt}}.}").encode(),
    }
    for name, data in files.items():
        assert paragraphs_of(name, data) == [f"1{shown}."], name


def test_a_button_shows_the_results_of_the_fields_inside_it():
    # This is how MathType numbers an equation.
    outer, inner = r" MACROBUTTON MTPlaceRef \* MERGEFORMAT (", r" SEQ MTEqn \c \* Arabic "
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    code = "<w:r><w:instrText>{}</w:instrText></w:r>".format
    field = f"{begin}{code(outer)}{begin}{code(inner)}{separate}{code(7)}{end}{code(')')}{end}"
    rtf = r"{\rtf1 See {\field{\*\fldinst %s{\field{\*\fldinst %s}{\fldrslt 7}})}{\fldrslt}}.}"
    files = {
        "a.docx": docx(f"<w:p>{run('See ')}{field}{run('.')}</w:p>"),
        "a.doc": doc([(f"See \x13{outer}\x13{inner}\x147\x15)\x15.\r", b"")]),
        "a.rtf": (rtf % (outer.replace("\\", "\\\\"), inner.replace("\\", "\\\\"))).encode(),
    }
    found = {name: paragraphs_of(name, data) for name, data in files.items()}
    assert found == {name: ["See (7)."] for name in files}


def test_rtf_text_after_a_starred_character_style_is_read():
    data = rb"{\rtf1 The {\b0\*\cs7 quick} {\*\unknown hidden}fox}"
    assert paragraphs_of("a.rtf", data) == ["The quick fox"]


def test_rtf_that_a_script_filled_with_utf8():
    assert paragraphs_of("a.rtf", "{\\rtf1\\ansi caf\\'e9 灯😀5}") == ["café 灯😀5"]


def test_repeats_inside_repeats_are_refused():
    row = '<table><table-row number-rows-repeated="99"><table-cell number-columns-repeated="99">'
    body = row * 4 + "<p>word</p>" + "</table-cell></table-row></table>" * 4
    with pytest.raises(Refusal, match="too large"):
        extracted_here("a.odt", odt(body))


def test_a_sign_that_cannot_be_read_keeps_a_false_quotation_from_verifying(make_corpus):
    sign = '<w:r><w:sym w:font="Unknown" w:char="F06D"/></w:r>'
    body = f"<w:p>{run('Give the child 50 ')}{sign}{run('g every day.')}</w:p>"
    result = make_corpus({"a.docx": docx(body)}).verify('It says "Give the child 50 g every day".')
    assert not result.quotes[0].verified
