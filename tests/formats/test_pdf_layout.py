from itertools import chain

import pytest
from documents import column, extracted, flat, pdf

LEFT = [
    "The keeper climbed the stairs each night to",
    "light the lamp, and wrote in his book which",
    "ships had passed and what the weather was",
    "like, until one winter a storm carried off the",
]
RIGHT = [
    "roof and soaked every page he had written,",
    "so that he had to begin again from memory",
    "with nothing but a pencil and a tide table to",
    "help him put the years back into their order.",
]
THIRD = [
    "Nobody has read the second book, which is",
    "kept in a drawer of the harbour office under",
    "a heap of charts that are long out of date and",
    "that nobody has the heart to throw away yet.",
]
STORY = " ".join(LEFT + RIGHT)


def row_by_row(*columns):
    return list(chain.from_iterable(zip(*columns, strict=True)))


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("order", [lambda a, b: a + b, lambda a, b: b + a, row_by_row])
def test_columns_are_read_in_turn_however_they_were_drawn(order, turn):
    title = (150, 730, "An account of the lighthouse at the end of the northern pier", 14)
    page = [title, *order(column(LEFT), column(RIGHT, x=300))]
    assert flat(extracted("a.pdf", pdf(page, turn=turn)).text) == f"{title[2]} {STORY}"


def test_three_columns_drawn_row_by_row():
    page = row_by_row(column(LEFT), column(RIGHT, x=300), column(THIRD, x=530))
    assert flat(extracted("a.pdf", pdf(page)).text) == " ".join(LEFT + RIGHT + THIRD)


def test_a_table_keeps_its_rows():
    names = ["Northern lighthouse", "Southern lighthouse", "Harbour office and yard", "Old pier"]
    notes = ["Built of granite in 1821", "Built of brick in 1850", "Rebuilt twice since", "Closed"]
    text = extracted("a.pdf", pdf(row_by_row(column(names), column(notes, x=300)))).text
    assert text.splitlines() == [f"{a} {b}" for a, b in zip(names, notes, strict=True)]


@pytest.mark.parametrize(
    "furniture",
    [
        lambda n: [(400, 40, str(n))],
        lambda n: [(400, 40, f"- {n} -")],
        lambda n: [(400, 40, str(n + 1040))],
        lambda n: [(400, 40, "i" * n)],
        lambda n: [(72, 760, "Harbour Trust"), (400, 40, f"Page {n} of 2")],
        lambda n: [(72, 760, f"Harbour Trust | {n}")],
        lambda n: [(72, 760, "Harbour Trust"), (700, 760, str(n)), (72, 40, "Not for sale")],
        lambda n: [(72, 40, f"Harbour Trust report {n}")],
        lambda n: [(72, 652, str(n))],
    ],
)
def test_headers_and_page_numbers_do_not_part_a_sentence(furniture):
    result = extracted("a.pdf", pdf(furniture(1) + column(LEFT), column(RIGHT) + furniture(2)))
    assert STORY in flat(result.text)
    assert result.text[result.pages[1] :].startswith("roof and soaked")


def test_a_running_header_is_kept_once():
    pages = [[(72, 760, "Harbour Trust"), *column(lines)] for lines in (LEFT, RIGHT, THIRD)]
    assert extracted("a.pdf", pdf(*pages)).text.count("Harbour Trust") == 1


@pytest.mark.parametrize("title", ["Lesson {}", "Invoice 100{}", "On page {} we begin"])
def test_numbered_titles_are_not_taken_for_headers(title):
    pages = [[(72, 760, title.format(n)), *column(t)] for n, t in enumerate((LEFT, RIGHT), 1)]
    text = extracted("a.pdf", pdf(*pages)).text
    assert title.format(1) in text and title.format(2) in text


def test_pages_of_one_line_keep_it():
    text = extracted("a.pdf", pdf(*([(72, 760, f"This is page {n}")] for n in (1, 2, 3)))).text
    assert text == "This is page 1\nThis is page 2\nThis is page 3\n"


def test_a_footnote_does_not_part_a_sentence():
    first = [*column(LEFT), (72, 600, "1 The book is lost, and so is the pencil.", 8)]
    text = flat(extracted("a.pdf", pdf(first, column(RIGHT))).text)
    assert STORY in text and "so is the pencil" in text


def test_blank_and_scanned_pages_keep_the_numbering():
    result = extracted("a.pdf", pdf(column(LEFT), [], "picture", "picture", column(RIGHT)))
    assert len(result.pages) == 5
    assert result.text[result.pages[4] :].startswith("roof")
    assert result.omission == "pages 3-4: a scan or picture with no text; --ocr reads it"
