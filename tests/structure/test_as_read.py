"""Text as it is read, and the map back to the text as written."""

import random
import time

import pytest

from greplore import Corpus
from greplore.backend import BLOCK_BYTES
from greplore.backend.matches import find_phrases
from greplore.structure.reading import as_read, has_markup
from greplore.text.phrase import Phrase

CUES = "1\n00:00:01,000 --> 00:00:03,000\n<i>We will</i>\n\n2\n00:00:03,000 --> 00:00:05,000\ngo.\n"
VOICES = (
    "00:01.000 --> 00:02.000\n<v Ann>I will\n\nb\n00:02.000 --> 00:03.000 line:0\n<v Ann>go</v>\n\n"
    "00:03.000 --> 00:04.000\n<v Bo>home"
)
READ = [
    ("a.md", 'the [bilge\npump](a_(b).md "Pump") runs', "the bilge\npump runs"),
    ("a.md", "see [the guide][1], [this][] and [#12]: so", "see the guide, this and #12: so"),
    ("a.md", "[![Build](b.svg)](ci) and [a \\* b](c)", "Build and a * b"),
    ("a.md", 'ask [HR]({% page "/hr/" %}) first', "ask HR first"),
    ("a.md", "the [[Spare Anchor]] and [[Boats/Dinghy|dinghy]]", "the Spare Anchor and dinghy"),
    ("a.md", "winter[^2] and ==under it==\n[^2]: Book", "winter and under it\n[^2]: Book"),
    ("a.md", "report\\_final &amp; <kbd>Enter</kbd><br>x", "report_final & Enter x"),
    ("a.md", "10<sup>2</sup> m, the 4<sup>th</sup>", "10² m, the 4th"),
    ("a.md", "at <https://a.org/x_y> <!-- todo -->now", "at https://a.org/x_y now"),
    ("a.md", "请看[指南](a.md)再做", "请看指南再做"),
    ("a.mdx", 'use <Link to="/a">the store</Link>{" "}{/* x */}now', "use the store now"),
    ("a.rst", "call :func:`~flask.url_for` or :class:`.Flask`", "call url_for or Flask"),
    ("a.rst", "see :ref:`the\n  guide <g>`, :py:mod:`os`", "see the\n  guide, os"),
    ("a.rst", "in `Jinja <https://j.org>`_ [#a]_ by :pep:`8`", "in Jinja by PEP 8"),
    ("a.rst", "edit :file:`.env` thus::\n\n  x", "edit .env thus:\n\n  x"),
    ("a.adoc", "see https://a.org[the site^] and xref:b.adoc#c[B]", "see the site and B"),
    (
        "a.adoc",
        "press kbd:[F1]footnote:[Or F2.] in <<a,the #main# menu>>",
        "press F1 in the main menu",
    ),
    ("a.py", "# held until\n    # it goes\nx = 1", " held until\n it goes\nx = 1"),
    ("a.py", "x\r\n# held\r# until", "x\r\n held\r until"),
    ("a.rs", "/// a [`Vec`] is\n//! kept", " a `Vec` is\n kept"),
    ("a.java", "/** an {@code int} of\n * a {@link Map map}", " an int of\n a map"),
    ("a.sql", "-- held\n-- until", " held\n until"),
    ("a.srt", CUES, "\nWe will\ngo.\n"),
    ("a.srt", CUES.replace("\n", "\r\n"), "\nWe will\r\ngo.\r\n"),
    ("a.vtt", VOICES, "\nAnn: I will\ngo\nBo: home"),
    ("a.xml", "<a>salt &amp; p&#233;<![CDATA[ &lt; ]]></a>", "<a>salt & pé &lt; </a>"),
    ("a.csv", '7,"Marked ""fragile"", twice","","""a"""\n', '7,Marked "fragile", twice,,"a"\n'),
    ("a.csv", '"1","200"', '1","200'),
]
UNCHANGED = [
    ("a.txt", "a [link](b) &amp; more"),
    ("a.md", "is ~~not~~ <del>never</del> <s>un</s>safe"),
    ("a.md", "<td>1</td><td>2</td> and List<String>"),
    ("a.md", "`[a](b)` and handlers[0](event), if a==1 or b==2\n- [x] done"),
    ("a.md", "```js\nx = [a](b) &amp; \\*\n```\n"),
    ("a.rst", "``:func:`` is :del:`not` a role"),
    ("a.adoc", "is [.line-through]#not# safe, in C++ and C#"),
    ("a.c", "#include <a.h>\n*p = 1;"),
    ("a.csv", 'a,5" nail'),
]


@pytest.mark.parametrize(("path", "written", "read"), READ)
def test_markup_is_seen_through(path, written, read):
    assert has_markup(path)
    assert as_read(written, path).text == read


def test_the_index_counts_a_phrase_as_a_pass_over_the_text_does():
    written = [
        *((path, text) for path, text, _ in READ),
        ("a.md", "the caf&eacute; and CAF&Eacute;, t&#104;e AT&amp;T co&shy;op &mdash; a&nbsp;b"),
        ("a.adoc", 'open https://a.org["the site",window=_blank] now'),
        ("a.cs", '/// x\n/// takes a <see cref="Map"/> of <c>int</c> keys'),
    ]
    for path, text in written:
        text = f"first\n{text}\nlast"
        corpus, words = Corpus.from_documents({path: text}), as_read(text, path).text.split()
        for length in (1, 2, 4):
            for at in range(len(words) - length + 1):
                query = " ".join(words[at : at + length])
                if query[0].isalnum():
                    expected = len(find_phrases([Phrase(query)], text, path))
                    assert corpus.search(query, mode="phrase").total_matches == expected, query


@pytest.mark.parametrize(
    ("path", "written", "query"),
    [
        ("a.md", "dans une &eacute;cole ici", "une école"),
        ("a.md", "dans une &eacute;cole ici", "école"),
        ("a.md", "cet &eacute;t&eacute; ici", "été"),
        ("a.xml", "the &lt;div&gt; tag", "<div> tag"),
        ("a.xml", "say &quot;hello there&quot; now", '"hello there"'),
        ("a.adoc", "open link:a.html[the site, role2=x] now", "site now"),
    ],
)
def test_a_phrase_is_found_through_markup_wherever_a_block_ends(path, written, query):
    fills = range(BLOCK_BYTES // 2 - 12, BLOCK_BYTES // 2 + 2)
    pages = {f"{n}/{path}": f"{'q ' * n}{written}{' q' * BLOCK_BYTES}" for n in fills}
    assert Corpus.from_documents(pages).search([query], mode="phrase").total_matches == len(pages)


@pytest.mark.parametrize(("path", "written"), UNCHANGED)
def test_what_a_reader_sees_stays(path, written):
    assert as_read(written, path) is None


def test_a_range_maps_back_to_the_text_as_written():
    written = "Add [salt](s.md) &amp; pepper[^1]."
    reading = as_read(written, "a.md")
    assert reading.text == "Add salt & pepper."
    shown = [written[slice(*reading.span(*each))] for each in [(4, 8), (4, 10), (9, 17)]]
    assert shown == ["salt", "salt](s.md) &amp;", "&amp; pepper"]


def test_any_slice_maps_each_character_back_in_order():
    draw = random.Random(1)
    for _ in range(3000):
        path = draw.choice(READ)[0]
        whole = draw.choice(" \n").join(row[1] for row in draw.sample(READ, 4))
        written = whole[draw.randrange(20) : draw.randrange(20, 200)]
        if not (reading := as_read(written, path)):
            continue
        spans = [reading.span(at, at + 1) for at in range(len(reading.text))]
        assert spans == sorted(spans)
        for char, (start, end) in zip(reading.text, spans, strict=True):
            assert 0 <= start < end <= len(written)
            assert end - start > 1 or written[start] == char


@pytest.mark.parametrize("path", sorted({row[0] for row in READ}))
def test_unclosed_markup_takes_linear_time(path):
    marks = ["[", "[a](", "![[", "<a ", "`", "```a", ":a:`b ", "==a", '"', "\n", " ", "<![CDATA["]
    started = time.process_time()
    for mark in [*marks, "link:", "{@link ", "<!--", "[[a]"]:
        as_read(mark * (20_000 // len(mark)), path)
    assert time.process_time() - started < 2
