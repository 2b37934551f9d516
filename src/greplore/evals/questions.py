"""A user's questions, from CSV or JSON Lines as people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from greplore.errors import InputError
from greplore.evals.journal import Place
from greplore.evals.reading import existing_file, records_in
from greplore.text.binary import is_binary
from greplore.text.decode import decode

T = TypeVar("T")

MODEL_LABELLED = "model-labelled"
MAX_FILE_BYTES = 100_000_000
_ALIASES = {
    "question": ("question", "query", "q", "questiontext", "问题"),
    "file": (
        *("file", "path", "filename", "filepath", "sourcefile"),
        *("document", "doc", "source", "文件"),
    ),
    "text": ("text", "passage", "quote", "snippet", "evidence", "answer", "answertext", "答案"),
    "expected": ("",),  # a file or a text
    "id": ("id", "questionid"),
    "type": ("type", "questiontype", "category"),
    "label": ("label",),
}
# A spreadsheet may have a title and notes above its header.
_MAX_ROWS_ABOVE_HEADER = 20
# A chat model wraps a list in a fence, and people annotate JSON Lines.
_FENCE = re.compile(r"\A\s*```\w*(?=\s)|(?<=\s)```\s*\Z")
_COMMENT = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)
_HOW = 'Give each a "question", and a "file" or a "text" that search should find.'


@dataclass(frozen=True, slots=True)
class Question:
    """A question and its labels.

    `files` maps each relevant file to its gain. `texts` should be shown, from those files if any.
    """

    id: str
    question: str
    files: Mapping[str, float] = field(default_factory=dict)
    texts: Sequence[str] = ()
    type: str = "all"
    label: str = ""


def read_questions(
    place: Place, is_file: Callable[[str], bool] = lambda _: False
) -> list[Question]:
    """Read labelled questions.

    Args:
        place: A CSV, JSON Lines or JSON file.
        is_file: Tells which values of a column called only "expected" name a file.
    """
    path = existing_file(place)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f'"{path}" is over {MAX_FILE_BYTES // 10**6} MB. Split it.')
    data = path.read_bytes()
    if is_binary(data):
        raise InputError(f'"{path}" is not text. Save it as CSV or JSON Lines.')
    text = decode(data)
    text = _FENCE.sub("", text) if text.lstrip().startswith("```") else text
    bare = _COMMENT.sub("", text)
    is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r"\s*(\[\s*)?\{", bare)
    records = _json_records(bare, str(path)) if is_json else _csv_records(text, str(path))
    questions: dict[str, Question] = {}
    for where, record in records:
        question = _question(where, _known_fields(record), len(questions) + 1, is_file)
        if questions.setdefault(question.id, question) is not question:
            raise InputError(f'{where} repeats the id "{question.id}". Give each its own.')
    if not questions:
        raise InputError(f'"{path}" holds no question. {_HOW}')
    return list(questions.values())


def chosen(items: Iterable[tuple[str, T]], ids: Sequence[str] | None) -> Iterator[T]:
    """The items with these ids. An id that none has is an error, once all are seen."""
    ids = [ids] if isinstance(ids, str) else ids
    if ids is not None and not ids:
        raise InputError("The list of question ids is empty. Name some, or leave it out.")
    wanted, unseen = set(ids or ()), dict.fromkeys(ids or ())
    for id, item in items:
        unseen.pop(id, None)
        if ids is None or id in wanted:
            yield item
    if unseen:
        raise InputError(f"No question has the id {', '.join(list(unseen)[:10])}. Check the list.")


def _known_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """By our names. "Expected File" and "expected_files" both mean "file"."""
    plain = {}
    for name, value in record.items():
        if letters := re.sub(r"[\W_]", "", name.casefold()):
            letters = re.sub("^(expected|gold|relevant)", "", letters).removesuffix("s")
            if value not in (None, "", []):
                plain[letters.replace("querie", "query")] = value
    found = {ours: [plain[n] for n in names if n in plain] for ours, names in _ALIASES.items()}
    return {ours: values[0] for ours, values in found.items() if values}


def _question(
    where: str, fields: dict[str, Any], number: int, is_file: Callable[[str], bool]
) -> Question:
    def texts(name: str) -> list[str]:
        given = fields.get(name, [])
        values = given if isinstance(given, list) else [given]
        if any(isinstance(value, dict | list) for value in values):
            raise InputError(f'{where} has a "{name}" that is not text or a list of texts.')
        return [str(value).strip() for value in values if str(value).strip()]

    if not texts("question"):
        raise InputError(f"{where} has no question. {_HOW}")
    if expected := texts("expected"):
        kind = "file" if "file" not in fields and all(map(is_file, expected)) else "text"
        fields.setdefault(kind, expected)
    if not texts("file") and not texts("text"):
        raise InputError(f"{where} expects nothing. {_HOW}")
    id, question, type, label = (" ".join(texts(n)) for n in ("id", "question", "type", "label"))
    files = dict.fromkeys(texts("file"), 1.0)
    return Question(id or str(number), question, files, texts("text"), type or "all", label)


def _json_records(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """An object such as {"questions": [...]} stands for the objects in its list."""
    for where, record in records_in(io.StringIO(text), name):
        lists = [
            value
            for value in record.values()
            if isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
        ]
        if len(lists) == 1 and not isinstance(_known_fields(record).get("question"), str):
            yield from ((f'Record {n:,} of "{name}"', v) for n, v in enumerate(lists[0], 1))
        else:
            yield where, record


def _csv_records(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The delimiter is the one under which a header with our columns appears."""
    lines = io.StringIO(text, newline="").readlines()
    for delimiter in ",;\t|":
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        header = None
        try:
            for _, row in zip(range(_MAX_ROWS_ABOVE_HEADER), rows, strict=False):
                names = _known_fields(dict.fromkeys(row, "present"))
                if "question" in names and names.keys() & {"file", "text", "expected"}:
                    header = row
                    break
            above = rows.line_num
            for row in rows if header else ():
                assert header
                where = f'Line {above + 1:,} of "{name}"'
                _check_quotes(where, lines[above : rows.line_num], delimiter)
                above = rows.line_num
                cells = [cell.strip() for cell in row]
                if any(cells[len(header) :]):
                    raise InputError(
                        f'{where} has more cells than the header. Put "{delimiter}" in quotes.'
                    )
                if any(cells) and row != header:
                    yield where, dict(zip(header, cells, strict=False))
        except csv.Error as error:
            raise InputError(f'Line {rows.line_num:,} of "{name}" is not CSV: {error}.') from None
        if header:
            return
    raise InputError(f'"{name}" has no header that names the columns of its questions. {_HOW}')


def _check_quotes(where: str, lines: list[str], delimiter: str) -> None:
    """A stray quotation mark would make the questions below it part of one cell."""
    if len(lines) == 1:
        return
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f'{where} opens a quotation mark that is not closed. Close it, or write it as "".'
        ) from None
