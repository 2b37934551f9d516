"""What a query asks for beside its words: exact identifiers, a span of days, or the recent."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property

from greplore.memory.dates import DateExpression, mentions
from greplore.memory.results import Event
from greplore.search.query import Term, parse_query
from greplore.text.fold import fold
from greplore.text.words import STOP_WORDS

_RECENT = re.compile(
    r"(?i)\b(recent(ly)?|late(st|ly)|newest|current(ly)?|last time)\b|最近|最新|目前"
)
_CURRENT = re.compile(r"(?i)\b(now(adays)?|still|any ?more|these days|at present)\b|现在|当前|如今")
# A question like this asks what the assistant said.
_ASKS_WHAT_WAS_REPLIED = re.compile(
    r"(?i)\b(did you|you(['’]ve| have| had)? (\w+ed|said|told|gave|wrote|made)|your)\b"
    r"|\bthe assistant\b|你(说|提|给|推荐|建议)"
)
_IDENTIFIER = re.compile(
    r"""(?x) [#!]\d+ | --?[A-Za-z][\w-]+          # PR numbers and flags
    | (?!(19|20)\d\d$)\d{3,}                      # other numbers, but not years
    | (?=.*[A-Za-z])(?=.*\d)(?!\$?[\d.,]+(-?[A-Za-z]{1,2}|(-[a-z]+)+)$).{3,}   # not 15th or 3-day
    | .*\w(_|::)\w.* | .*\w\w\.\w\w.*(?<!\d) | \d+(\.\d+){2,} | .*/.*/.*[A-Za-z].*
    | [a-z]{2,}[A-Z]\w+ | ([A-Z][a-z]+){3,}       # camelCase; two humps are often a brand
    """
)
_MAX_IDENTIFIERS = 20
_NAME_PART = re.compile(r"[^\W_]+")
# A span this long or longer says little of when something happened.
_VAGUE_DAYS = 62


class RecallQuery:
    """A query as recall reads it. With `literal`, words such as "yesterday" are searched for."""

    def __init__(self, text: str, now: datetime, *, literal: bool = False) -> None:
        self.text, self.now = text, now
        self.wants_recent = bool(_RECENT.search(text))
        self.wants_current = self.wants_recent or bool(_CURRENT.search(text))
        self.wants_reply = bool(_ASKS_WHAT_WAS_REPLIED.search(text))
        literal = literal or bool(parse_query(text).required)
        dates = list(mentions(text, now.date()))
        self.spans = [
            (_moved(each.start, -each.slack), _moved(each.end, each.slack)) for each in dates
        ]
        self._centres = [(each.start, each.end, each.slack) for each in dates]
        # "Yesterday" in an old memory is another day, so such words are not searched for.
        self.words = _without(text, [d for d in dates if d.is_relative and not literal])
        # With as few other words as "What happened yesterday?", it may be about the day itself.
        self.is_about_time = bool(dates) and len(_subject(_without(text, dates))) <= 3
        self.identifiers = {
            term.text: _whole(term.label)
            for term in _subject(self.words)
            if term.whole is None and len(term.label) < 200 and _IDENTIFIER.fullmatch(term.label)
        }
        self.identifiers = dict(list(self.identifiers.items())[:_MAX_IDENTIFIERS])

    def asks_for_current_by(self, word: str) -> bool:
        """Such a word has done its work, even if no memory has it."""
        return bool(_RECENT.fullmatch(word) or _CURRENT.fullmatch(word))

    def identifiers_in(self, text: str) -> int:
        return sum(bool(pattern.search(text)) for pattern in self.identifiers.values())

    @cached_property
    def _folded(self) -> str:
        return fold(self.text).text

    def names(self, speaker: str) -> bool:
        """By any part of the name, as people use first names."""
        parts = set(_NAME_PART.findall(fold(speaker).text)) - STOP_WORDS["english"]
        return any(
            re.search(rf"(?<![a-z]){part}(?![a-z])", self._folded) for part in parts if part[1:]
        )

    def timeliness(self, said: datetime, events: Sequence[Event]) -> float:
        """From 0 to 1: how well a turn's date, or one that it mentions, fits the days asked for."""
        try:
            day = said.astimezone(self.now.tzinfo).date()
        except (OverflowError, ValueError):
            day = said.date()
        best = 0.0
        for start, end in [(day, day), *((event.start, event.end) for event in events)]:
            for first, last, slack in self._centres:
                gap = max((first - end).days, (start - last).days, 0)
                excess = max((end - start).days - (last - first).days - 2 * slack, 0)
                if gap <= slack and excess < _VAGUE_DAYS:
                    best = max(best, (1 - gap / (2 * slack + 1)) / (1 + excess / 7))
        return best


def _without(text: str, dates: list[DateExpression]) -> str:
    for each in reversed(dates):
        text = f"{text[: each.offset]} {text[each.offset + len(each.expression) :]}"
    return text


def _subject(text: str) -> list[Term]:
    return [term for term in parse_query(text).terms if not term.is_minor]


def _whole(identifier: str) -> re.Pattern[str]:
    """#696 is not #6960, and 1.2.3 is not 1.2.3.4."""
    before = r"(?<![A-Za-z0-9_])(?<!\d\.)" * identifier[0].isalnum()
    return re.compile(rf"(?i){before}{re.escape(identifier)}(?![A-Za-z0-9_]|[.-]\d)")


def _moved(day: date, days: int) -> date:
    return date.fromordinal(min(max(day.toordinal() + days, 1), date.max.toordinal()))
