"""LongMemEval's published format, with the labels kept apart from what may be searched."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from greplore.errors import InputError
from greplore.evals.journal import Place
from greplore.evals.questions import chosen
from greplore.evals.reading import json_records

ABSTENTION = "abstention"
ALL = "all"
_DATE = re.compile(r"\s*(\d{4})\D(\d\d?)\D(\d\d?)(?:\D+(\d\d?):(\d\d))?")


class ChatSession(NamedTuple):
    """A conversation without its labels: all that a retriever or a prompt may see."""

    at: datetime
    turns: tuple[tuple[str, str], ...]  # role and text


class LabelledSession(NamedTuple):
    """A conversation with its id and its gold turns, which only the scoring may see."""

    id: str  # those of gold conversations give themselves away
    conversation: ChatSession
    gold_turns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Case:
    """One LongMemEval question, with its answer and the conversations to search."""

    id: str
    type: str
    question: str
    asked: datetime
    answer: str
    gold: tuple[str, ...]
    haystack: Sequence[LabelledSession]

    def sample(self, size: str, seed: int) -> list[LabelledSession]:
        """The gold, and distractors up to `size` conversations, oldest first.

        Each distractor has one place in a seeded order, so a larger sample holds every smaller.
        """

        def place(each: LabelledSession) -> bytes:
            return hashlib.sha256(ascii((seed, self.id, each.conversation)).encode()).digest()

        shuffled = sorted(self.haystack, key=place)
        others = [n for n, each in enumerate(shuffled) if each.id not in self.gold]
        room = len(others) if size == ALL else max(int(size) - len(shuffled) + len(others), 0)
        dropped = set(others[room:])
        kept = (each for n, each in enumerate(shuffled) if n not in dropped)
        return sorted(kept, key=lambda each: each.conversation.at)


def read_cases(file: Place, ids: Sequence[str] | None = None) -> Iterator[Case]:
    """One at a time, so that the file may be larger than memory."""

    def cases() -> Iterator[tuple[str, Case]]:
        seen = set()
        for where, record in json_records(file):
            try:
                case = _case(record)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else error
                raise InputError(f"{where} is not in LongMemEval's format: {cause}.") from None
            if case.id in seen:
                raise InputError(f'{where} repeats the id "{case.id}". Give each its own.')
            seen.add(case.id)
            yield case.id, case
        if not seen:
            raise InputError(f'"{file}" holds no question. Name a file of LongMemEval.')

    return chosen(cases(), ids)


def checked_sizes(distractors: int | str | Sequence[int | str]) -> list[str]:
    given = [distractors] if isinstance(distractors, int | str) else distractors
    sizes = list(dict.fromkeys(str(size).lstrip("0") for size in given))
    if not sizes or not all(size == ALL or size.isdecimal() for size in sizes):
        raise InputError(f"distractors is {distractors!r}. Use numbers above 0, or all.")
    return sizes


def _case(record: dict[str, Any]) -> Case:
    id = str(record["question_id"])
    columns = [record[f"haystack_{name}"] for name in ("session_ids", "dates", "sessions")]
    if len(set(map(len, columns))) > 1:
        raise ValueError("its ids, dates and sessions differ in number")
    haystack = []
    for name, date, messages in zip(*columns, strict=True):
        said = [(m, text) for m in messages if (text := _text(m["content"])).strip()]
        turns = tuple((_text(message["role"]), text) for message, text in said)
        gold_turns = tuple(text for message, text in said if message.get("has_answer"))
        haystack.append(LabelledSession(str(name), ChatSession(_moment(date), turns), gold_turns))
    return Case(
        id=id,
        type=ABSTENTION if id.endswith("_abs") else str(record["question_type"]),
        question=_text(record["question"]),
        asked=_moment(record["question_date"]),
        answer=_text(record["answer"]),
        gold=tuple(dict.fromkeys(map(str, record["answer_session_ids"]))),
        haystack=haystack,
    )


def _text(value: object) -> str:
    return "" if value is None else str(value).encode("utf-8", "replace").decode()


def _moment(text: str) -> datetime:
    if not (found := _DATE.match(text)):
        raise ValueError(f'"{text}" is not a date like 2023/05/20 (Sat) 02:21')
    year, month, day, hour, minute = (int(part or 0) for part in found.groups())
    return datetime(year, month, day, hour, minute)
