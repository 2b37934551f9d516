"""An answer as the hooks see it, with its quotations and citations already looked up."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise

from greplore.agent.cues import abstains
from greplore.agent.mentions import Kind, Mention, Voices, is_attributed, is_title, speaker_of
from greplore.agent.shown import Shown
from greplore.backend import View
from greplore.corpus import Corpus
from greplore.models import Message, Model
from greplore.search.request import DEFAULT_BUDGET
from greplore.search.result import Passage
from greplore.verify import Citation, Quote, find_citations, resolve_path


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckedQuote(Quote):
    """`shown` says that it is verified, and that the model had it before its eyes."""

    shown: bool


@dataclass(frozen=True, slots=True)
class BadCitation:
    text: str
    reason: str
    span: tuple[int, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    question: str
    answer: str
    round: int
    quotes: tuple[CheckedQuote, ...]
    mentions: tuple[Mention, ...]
    passages: tuple[Passage, ...]  # what the answer cites or quotes
    bad_citations: tuple[BadCitation, ...]
    abstained: bool
    shown: tuple[Passage, ...]
    searches: tuple[str, ...]
    warnings: tuple[str, ...]
    corpus: Corpus = field(repr=False)
    # Asks a model (None is the agent's own) within the bounds, and gives its text.
    consult: Callable[[Sequence[Message], Model | None], str] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Examiner:
    """Turns the answers to one question into attempts."""

    question: str
    corpus: Corpus
    shown: Shown
    voices: Voices
    has_own_tools: bool
    consult: Callable[[Sequence[Message], Model | None], str]

    def examine(self, answer: str, round: int, searches: Sequence[str]) -> Attempt:
        verification = self.corpus.verify(answer)
        citations = find_citations(answer)

        def look_up(everything: View) -> Attempt:
            view = everything.with_roles("source")
            passages, bad_citations = self._follow(everything, citations)
            consulted = {passage.path for passage in (*self.shown.passages, *passages)}
            quotes, mentions = [], []
            for found in verification.quotes:
                values = {each.name: getattr(found, each.name) for each in fields(found)}
                quote = CheckedQuote(
                    **values, shown=found.verified and self.shown.holds(found.text)
                )
                if kind := self._mention_kind(answer, quote, everything, consulted):
                    mentions.append(Mention(quote.text, kind, quote.span))
                    continue
                quotes.append(quote)
                if quote.verified and quote.path and quote.start_line and quote.path in view:
                    lines = quote.start_line, quote.end_line or quote.start_line
                    passages += self._passages_at(view, quote.path, *lines)
            return Attempt(
                question=self.question,
                answer=answer,
                round=round,
                quotes=tuple(quotes),
                mentions=tuple(mentions),
                passages=tuple({(p.path, p.offset, p.text): p for p in passages}.values()),
                bad_citations=tuple(bad_citations),
                abstained=abstains(_prose(answer, verification.quotes, citations)),
                shown=self.shown.passages,
                searches=tuple(searches),
                warnings=tuple(verification.warnings),
                corpus=self.corpus,
                consult=self.consult,
            )

        return self.corpus._with_view(look_up)

    def _mention_kind(
        self, answer: str, quote: CheckedQuote, view: View, consulted: set[str]
    ) -> Kind | None:
        if quote.shown and quote.cited:
            return None
        if not is_attributed(answer, quote) and (speaker := speaker_of(quote.text, self.voices)):
            return speaker
        if quote.shown:
            return None
        cited = [citation.path for citation in find_citations(quote.cited or "")]
        recalled: Voices = [
            ("memory", passage.text)
            for passage in self.shown.passages
            if self._is_recalled(passage, view) and (not cited or passage.path in cited)
        ]
        if speaker := speaker_of(quote.text, recalled):
            return speaker
        return "title" if is_title(quote.text, view.with_roles("source"), consulted) else None

    def _follow(
        self, view: View, citations: Sequence[Citation]
    ) -> tuple[list[Passage], list[BadCitation]]:
        passages: list[Passage] = []
        bad = []
        for citation in citations:
            path, first, last = citation.path, citation.start_line, citation.end_line
            shown = self._shown_at(path, first, last)
            if recalled := [passage for passage in shown if self._is_recalled(passage, view)]:
                passages += recalled
                continue
            sources = view.with_roles("source")
            lengths = {p: sources.document(p).body.line_count for p in resolve_path(sources, path)}
            if fitting := [p for p, length in lengths.items() if 1 <= first <= last <= length]:
                seen = [p for p in fitting if any(self._shown_at(p, first, last))]
                passages += self._passages_at(sources, (seen or fitting)[0], first, last)
                continue
            if lengths:
                reason = f"that file has lines 1 to {max(lengths.values())}"
            elif resolve_path(view.with_roles("companion"), path):
                reason = "a model wrote that file, so cite the source that it leads to"
            else:
                reason = "there is no such file among your sources"
            bad.append(BadCitation(str(citation), reason, (citation.start, citation.end)))
        return passages, bad

    def _is_recalled(self, passage: Passage, view: View) -> bool:
        """Whether a tool brought it from outside the corpus, unlike a file deleted since."""
        return hasattr(passage, "memory_id") or (self.has_own_tools and passage.path not in view)

    def _shown_at(self, path: str, first: int, last: int) -> Iterator[Passage]:
        for passage in self.shown.passages:
            if passage.path == path and passage.start_line <= last and first <= passage.end_line:
                yield passage

    def _passages_at(self, view: View, path: str, first: int, last: int) -> list[Passage]:
        """The shown passage that holds these lines, or else the lines as the file has them."""
        for passage in self._shown_at(path, first, last):
            if passage.start_line <= first and last <= passage.end_line:
                return [passage]
        document = view.document(path)
        lines = document.body.lines(first, last)
        text = lines.text[:DEFAULT_BUDGET].rstrip("\r\n")
        passage = Passage(
            path=path,
            start_line=first,
            end_line=lines.line_at(lines.offset + max(len(text) - 1, 0)),
            page=document.page_at(lines.offset),
            section=document.section_at(lines.offset),
            title=document.title,
            fields=document.fields_at(lines.offset),
            ocr=document.is_ocr(lines.offset, lines.offset + len(text)),
            text=text,
            score=0.0,
            origin="source",
            offset=lines.offset,
            match=(0, len(text)),
        )
        return [passage]


def _prose(answer: str, quotes: Sequence[Quote], citations: Sequence[Citation]) -> str:
    """The answer's own words, up to its first citation: a source may say "I do not know" too."""
    if citations:
        head = answer[: citations[0].start]
        # The sentence that carries the citation states something.
        answer = head[: max(map(head.rstrip(" .。\n").rfind, ".。\n")) + 1]
    edges = [(0, 0), *(quote.span for quote in quotes), (len(answer), 0)]
    return " ".join(answer[before[1] : after[0]] for before, after in pairwise(edges))
