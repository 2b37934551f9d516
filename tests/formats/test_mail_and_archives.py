import base64
import gzip
import mailbox
import tracemalloc
from email.message import EmailMessage

import pytest
from documents import column, docx, extracted_here, flat, pdf, run, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from ole_files import container, msg

from greplore import Corpus
from greplore.formats import DEFAULT_OPTIONS, extract_all, registry
from greplore.formats.builtin import extract_file
from greplore.formats.extracted import Refusal

pytestmark = pytest.mark.both

LINES = st.lists(
    st.sampled_from(["From here on", "Note: x", "", "café", "灯台", "--", "a=b"]), max_size=6
)


def message(
    subject="Rent", body="Hello", sender="Ana Ruiz <ana@example.org>", year=2025, **options
):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, sender
    mail["Date"] = f"3 Mar {year} 10:00:00 +0000"
    mail.set_content(body, **options)
    return mail


def mbox(*messages):
    return b"".join(b"From x Mon Mar  3 10:00:00 2025\n" + bytes(m) + b"\n" for m in messages)


def test_the_subject_is_the_section_and_sender_and_date_are_fields(make_corpus):
    old = message("Old news", "the wick", "bo@example.org", 2001)
    corpus = make_corpus({"a.mbox": mbox(old, message("Счёт", "the lamp"))})
    [passage] = corpus.search("lamp", context=0).passages
    assert (passage.section, passage.fields["date"]) == ("Счёт", "2025-03-03T10:00:00+00:00")
    assert passage.fields["from"][:2] == ["Ana Ruiz", "ana@example.org"]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(LINES, st.sampled_from(["8bit", "base64", "quoted-printable"])),
        min_size=1,
        max_size=4,
    )
)
def test_a_mailbox_gives_back_its_messages(tmp_path_factory, messages):
    path = tmp_path_factory.mktemp("mail") / "a.mbox"
    box = mailbox.mbox(path)
    for number, (lines, coding) in enumerate(messages):
        box.add(message(f"Sujet n° {number}", "\n".join(lines), cte=coding))
    box.close()
    result = extracted_here("a.mbox", path.read_bytes())
    starts = [start for start, _ in result.parts]
    texts = [result.text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]
    assert [f["subject"] for _, f in result.parts] == [
        f"Sujet n° {n}" for n in range(len(messages))
    ]
    assert [flat(text.partition("\n\n")[2]) for text in texts] == [
        flat(" ".join(lines)) for lines, _ in messages
    ]


def test_an_unescaped_from_line_starts_no_message():
    result = extracted_here("a.mbox", mbox(message(body="Hi\n\nFrom now on\nNote: none")))
    assert len(result.parts) == 1 and "From now on" in result.text


def test_a_mailbox_s_attachments_do_not_pile_up_in_memory(tmp_path):
    mail = message()
    mail.add_attachment(bytes(range(256)) * 40, "application", "octet-stream", filename="a.bin")
    (tmp_path / "a.mbox").write_bytes(mbox(mail) * 100)
    extracted_here("warm.mbox", mbox(mail))
    with open(tmp_path / "a.mbox", "rb") as file:
        tracemalloc.start()  # after the file has its buffer, which is 128 KB from Python 3.14 on
        result = extract_file("a.mbox", file, DEFAULT_OPTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.parts) == 100 and result.omission.endswith("and 92 more parts")
    assert peak < (tmp_path / "a.mbox").stat().st_size / 4


def test_a_mailbox_that_outlasts_the_time_limit_keeps_what_was_read(monkeypatch):
    extracted_here("warm.mbox", mbox(message()))
    monkeypatch.setenv("GREPLORE_EXTRACT_TIMEOUT", "0.4")
    result = extracted_here("a.mbox", mbox(message()) * 100_000)
    assert result.parts and f"from number {len(result.parts) + 1} on" in result.omission


def test_attachments_are_read_or_named():
    mail = message()
    mail.add_alternative("<p>Hello</p>", subtype="html")
    mail.add_attachment(pdf(column(["the lease"])), "application", "pdf", filename="bail é.pdf")
    mail.add_attachment("5 кг", charset="koi8-r", filename="note.txt")
    mail.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="cut.pdf")
    mail.add_attachment(message("Earlier", "forwarded words", "bo@example.org"))
    result = extracted_here("a.eml", bytes(mail))
    assert "[bail é.pdf] the lease [note.txt] 5 кг" in flat(result.text)
    assert result.text.count("Hello") == 1 and "forwarded words" in result.text
    assert result.omission.startswith("cut.pdf: damaged")
    assert [fields["subject"] for _, fields in result.parts] == ["Rent"]


def test_html_is_read_where_the_plain_version_is_a_stub():
    mail = message(body="See the web.")
    mail.add_alternative(
        "<style>p{}</style><p>The rent <b>rises</b> in May this year.", subtype="html"
    )
    assert extracted_here("a.eml", bytes(mail)).text.endswith(
        "\nThe rent rises in May this year.\n"
    )


@pytest.mark.parametrize(
    "subject",
    [
        "Счёт".encode(),
        "Счёт".encode("cp1251"),
        b"=?utf-8?b?"
        + base64.b64encode("Счёт".encode()[:3])
        + b"?=\r\n =?utf-8?b?"
        + base64.b64encode("Счёт".encode()[3:])
        + b"?=",
    ],
)
def test_subjects_as_programs_really_send_them(subject):
    data = (
        b"Subject: "
        + subject
        + b"\r\nDate: soon\r\nContent-Type: text/plain; charset=cp1251\r\n\r\nx"
    )
    assert extracted_here("a.eml", data).parts == [(0, {"subject": "Счёт"})]


@settings(max_examples=25)
@given(st.text("abé灯😀", min_size=1), st.integers(1, 2000))
def test_outlook_gives_back_its_message(subject, repeats):
    result = extracted_here("a.msg", msg(subject, "Hé " * repeats, [("a.txt", b"attached")]))
    [(_, fields)] = result.parts
    assert (fields["subject"], fields["date"]) == (subject, "2025-03-03T10:00:00+00:00")
    assert fields["from"][:2] == ["Ruiz, Ana", "ana@example.org"]
    assert flat(result.text).endswith("Hé " * repeats + "[a.txt] attached")


def test_outlook_text_in_an_unknown_code_page_is_warned_about(make_corpus, root):
    tree = {
        "__substg1.0_1000001E": "lamp 5 кг".encode("cp866"),
        "__properties_version1.0": bytes(32),
    }
    [warning] = make_corpus({"a.msg": container(tree)}).search("lamp").warnings
    assert "a.msg" in warning and "--encoding" in warning
    result = Corpus(root, encoding="cp866").search("lamp")
    assert (result.passages[0].text, list(result.warnings)) == ("lamp 5 кг", [])


def test_the_summary_of_skips_counts_unread_parts_together(cli_in_process, make_corpus, root):
    make_corpus({f"{n}.msg": msg("Lamp", "Lit", [(f"scan {n}.png", b"\x89PNG")]) for n in range(3)})
    assert "Skipped 3 (parts not read)." in cli_in_process("search", "lamp", root).stderr


def test_an_archive_s_members_are_its_sections(make_corpus):
    heading = f'<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{run("Duties")}</w:p>'
    members = {
        "d/a.docx": docx(f"{heading}<w:p>{run('trim the wick')}</w:p>"),
        "in.zip": zipped({"b.txt.gz": gzip.compress(b"fill the lamp")}),
        "cut.pdf": b"%PDF-",
        ".env": "SECRET=1",
        "__MACOSX/._a": b"\0\0\0\0",
    }
    corpus = make_corpus({"a.zip": zipped(members)})
    assert corpus.search("wick", context=0).passages[0].section == "d/a.docx > Duties"
    assert corpus.search("lamp", context=0).passages[0].section == "in.zip > [b.txt.gz]"
    result = corpus.search("SECRET", mode="phrase")
    assert not result.passages
    assert result.skipped[0].reason == "cut.pdf: damaged: cut short, or not a PDF; .env: hidden"


def test_a_message_s_fields_end_with_it_in_an_archive():
    result = extracted_here("a.zip", zipped({"a.eml": bytes(message()), "b.txt": "plain"}))
    assert [bool(fields) for _, fields in result.parts] == [True, False]
    assert result.text[result.parts[1][0] :].startswith("[b.txt]")


def test_the_limits_on_depth_and_size_hold_across_nested_archives(monkeypatch):
    data = zipped({"a.txt": "the core"})
    for _ in range(5):
        data = zipped({"in.zip": data})
    result = extracted_here("a.zip", data)
    assert "the core" not in result.text and "limit of 5 files" in result.omission
    monkeypatch.setattr("greplore.formats.context.MAX_UNPACKED_BYTES", 10_000)
    inner = zipped({"a.txt": "word " * 800})
    result = extracted_here("a.zip", zipped({f"{n}.zip": inner for n in range(4)}))
    assert result.text.count("word") == 1600 and "2.zip: a.txt: too large" in result.omission


def test_an_empty_archive_says_so():
    with pytest.raises(Refusal, match="holds no text"):
        extracted_here("a.zip", zipped({}))


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_mailbox_reads_alike_with_any_line_ends(ending):
    data = mbox(message("One"), message("Two", "café", cte="quoted-printable"))
    assert extracted_here("a.mbox", data.replace(b"\n", ending)) == extracted_here("a.mbox", data)


def test_an_encrypted_attachment_does_not_lose_its_message():
    locked = container({"EncryptedPackage": b"x"})
    result = extracted_here("a.msg", msg("Pay", "See attached", [("pay.xlsx", locked)]))
    assert "See attached" in result.text and result.omission.startswith("pay.xlsx: encrypted")


def test_mail_without_an_extension_is_known_by_its_headers(make_corpus):
    mail = message("Счёт", "the lamp is lit", cte="base64")
    files = {
        "Local Folders/Receipts": mbox(message(), mail),
        "Maildir/cur/1700000000.M1P2.host:2,S": bytes(mail),
        "inbox/12.": bytes(mail),
        "backup.zip": zipped({"Inbox": mbox(mail)}),
        "Sent.gz": gzip.compress(mbox(mail)),
    }
    others = {
        "MEMO": "From: Bo\nDate: 3 Mar 2025\nRoom: 12\n\nAll is well.\n",
        "reply": "MIME-Version: 1.0\nServer: x\n\nHello\n",
        "notes.txt": bytes(mail).decode(),
    }
    corpus = make_corpus(files | others)
    passages = corpus.search("the lamp is lit", mode="phrase", context=0).passages
    assert {p.path for p in passages} == set(files)
    assert {p.fields["subject"] for p in passages} == {"Счёт"}
    assert all(corpus.read(path).text.strip() == text.strip() for path, text in others.items())


def test_grep_reads_a_mailbox_without_an_extension_as_it_is_written(cli, make_corpus, root):
    make_corpus({"Inbox": mbox(message())})
    assert cli("grep", "-rh", "MIME-Version", root).stdout == "MIME-Version: 1.0\n"


@pytest.mark.embedded_only
def test_a_mailbox_without_an_extension_is_read_again_under_a_new_time_limit(
    make_corpus, monkeypatch
):
    monkeypatch.setenv("GREPLORE_EXTRACT_TIMEOUT", "0.000001")
    corpus = make_corpus({"Inbox": mbox(message(body="the lamp"))})
    assert corpus.search("lamp").skipped
    monkeypatch.delenv("GREPLORE_EXTRACT_TIMEOUT")
    assert corpus.search("lamp").passages


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_s_time_limit_grows_with_its_size(monkeypatch, name):
    monkeypatch.setattr(registry, "DEFAULT_TIME_LIMIT", 1e-9)
    monkeypatch.setattr(registry, "MAILBOX_BYTES_A_SECOND", 10)
    data = mbox(message(), message())
    assert len(extracted_here(name, data).parts) == 2
    [(_, from_worker)] = extract_all([(name, data)])
    assert len(from_worker.parts) == 2


@pytest.mark.parametrize(
    ("name", "codec"),
    [("Договор и отчет.txt", "cp866"), ("会议记录.txt", "gbk"), ("Größe.txt", "cp437")],
)
def test_members_named_in_a_local_code_page(name, codec):
    raw = name.encode(codec)
    data = zipped({"x" * len(raw): "lamp"}).replace(b"x" * len(raw), raw)
    assert f"[{name}]" in extracted_here("a.zip", data).text
