import random
import subprocess
import sys

import pytest

from greplore import Corpus
from greplore.errors import InputError
from greplore.text.binary import is_binary
from greplore.text.decode import codec_named, decode, detect_encoding

RUSSIAN = "Городская библиотека закрыта по понедельникам и в праздничные дни.\n"
JAPANESE = "図書館は月曜日が休みです。本を返すときは入口の箱に入れてください。\n"
CHINESE = "太阳病，头痛发热，汗出恶风者，桂枝汤主之。\n"
HEBREW = "הספרייה העירונית סגורה בימי שני ובחגים, ואפשר להחזיר ספרים בכניסה.\n"
KOREAN = "도서관은 월요일에 문을 닫습니다. 책은 입구의 상자에 넣어 주세요.\n"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *[(RUSSIAN, codec) for codec in ("iso8859-5", "cp855", "koi8-r", "utf-32-be")],
        (JAPANESE, "iso2022_jp"),
        (JAPANESE + "C:\\temp ~\n", "cp932"),
        (KOREAN, "iso2022_kr"),
        (KOREAN, "johab"),
    ],
)
def test_rarer_encodings_are_searched_past_their_first_page(make_corpus, text, codec):
    corpus = make_corpus({"a.txt": (text * 300).encode(codec)})
    assert corpus.read("a.txt", start_line=299).text.endswith(text)


@pytest.mark.parametrize(
    ("text", "codec"),
    [(CHINESE, "utf-8"), (CHINESE, "gb18030"), (JAPANESE, "euc_jp"), (KOREAN, "cp949")],
)
def test_a_cut_or_a_stray_byte_anywhere_keeps_the_encoding(text, codec):
    rng = random.Random(7)
    data = (text * 12).encode(codec)
    for _ in range(15):
        at = rng.randrange(len(data) // 2, len(data))
        assert text in decode(data[:at])
        at = rng.randrange(len(data))
        damaged = data[:at] + rng.choice([b"\0", b"\xff", b"\x81"]) + data[at:]
        assert not is_binary(damaged)
        assert decode(damaged).count(text) >= 10


@pytest.mark.parametrize(("text", "codec"), [(RUSSIAN, "cp1251"), (JAPANESE, "iso2022_jp")])
def test_a_byte_that_the_encoding_lacks_costs_one_character(text, codec):
    line = text.encode(codec)
    assert decode(line * 5 + b"\x98" + line) == text * 5 + "\ufffd" + text


@pytest.mark.parametrize(
    ("text", "codec"), [(HEBREW, "cp1255"), (CHINESE, "gb18030"), (KOREAN, "iso2022_kr")]
)
def test_a_stray_byte_early_in_one_long_line_keeps_the_encoding(text, codec):
    data = (text.strip() * 200).encode(codec)
    assert detect_encoding(data[:41] + b"\xff" + data[41:]).codec == codec


def test_a_guess_from_little_evidence_is_unsure():
    assert detect_encoding("Price: £5".encode("cp1252")).unsure
    assert not detect_encoding(CHINESE.encode("gb18030")).unsure


def test_an_xml_declaration_is_believed():
    text = '<?xml version="1.0" encoding="iso-8859-15"?>\n' + "<a/>\n" * 900 + "<p>5 €</p>"
    assert decode(text.encode("iso8859-15")) == text


def test_the_user_names_an_encoding_for_a_glob(make_corpus, root):
    files = {"ru/a.txt": "5 кг".encode("cp866"), "b.txt": "5 kĺ".encode("cp1250"), "c.txt": "5 é"}
    assert make_corpus(files).read("ru/a.txt").text != "5 кг"
    corpus = Corpus(root, encoding={"*": "windows-1250", "ru/": "cp866"})
    assert [corpus.read(path).text for path in files] == ["5 кг", "5 kĺ", "5 é"]


@pytest.mark.parametrize("name", ["klingon", "base64", "unicode_escape", "", "a\0"])
def test_an_unknown_encoding_is_refused(root, name):
    with pytest.raises(InputError, match="not an encoding"):
        Corpus(root, encoding=name)


def test_utf8_needs_no_detector():
    script = (
        "import sys; from greplore.text.decode import *; from greplore.text.binary import *;"
        "data = 'déjà vu'.encode() * 9;"
        "is_binary(data); decode(data); decode(data + b'\\0\\xff'); print('chardet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


@pytest.mark.parametrize("text", ["café au lait", "Price: £5", "It’s 20 °C", "Größe"])
def test_a_byte_or_two_beyond_ascii_read_as_windows_1252(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("ending", ["\n", " "])
def test_letters_far_into_a_file_decide_its_encoding(ending):
    text = f"plain words{ending}" * 30_000 + RUSSIAN * 20
    assert decode(text.encode("cp1251")) == text


@pytest.mark.parametrize(
    ("label", "codec"),
    [("Latin1", "cp1252"), ("x-sjis", "cp932"), ("GB2312", "gb18030"), ("euc_kr", "cp949")],
)
def test_names_mean_what_they_do_in_a_browser(label, codec):
    assert codec_named(label) == codec
