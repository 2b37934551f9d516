"""Verify a draft strictly, and set the result against what the model was shown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

from greplore.agent.abstention import Abstention, abstention_in, numbers_in
from greplore.agent.attempt import Activity, Attempt, BadCitation, CheckedQuote
from greplore.agent.forgetting import asks_to_forget, asks_to_remember
from greplore.agent.history import Opening
from greplore.agent.mentions import (
    Mention,
    MentionKind,
    Voice,
    counts_what_was_searched,
    is_calculated,
    is_translation,
    mention_kind,
    sentence_around,
)
from greplore.agent.small_talk import is_small_talk
from greplore.agent.titles import is_title
from greplore.backend import View
from greplore.corpus import Corpus
from greplore.models import Message, Model
from greplore.search.request import DEFAULT_BUDGET
from greplore.search.result import Passage
from greplore.verify import (
    Citation,
    Claim,
    Verification,
    find_citations,
    is_quoted_from,
    resolve_path,
)

_MAX_RANGES_LISTED = 5


@dataclass(frozen=True, slots=True)
class Examiner:
    """Verifies each draft of an answer, and makes it an `Attempt` for the hooks to judge."""

    corpus: Corpus
    opening: Opening
    has_own_tools: bool
    consult: Callable[[Sequence[Message], Model | None], str]

    def examine(self, answer: str, round: int, activity: Activity) -> Attempt:
        verification = self.corpus.verify(answer, strict=True)
        return self.corpus._with_view(
            lambda view: self._attempt(answer, round, activity, verification, view)
        )

    def note_feedback(self, attempt: Attempt, feedback: str) -> None:
        """Count the real wording in feedback as shown, so that a slip takes no search to mend."""
        real = [(quote.closest, quote.citation) for quote in attempt.quotes]
        real += [(c.source_text, c.citation) for c in (*attempt.code, *attempt.figures)]
        for words, citation in real:
            if words and citation and " ".join(words.split()) in " ".join(feedback.split()):
                self.opening.shown.add_text(words)
                self.opening.shown.add_cited_lines(citation)

    def _attempt(
        self, answer: str, round: int, activity: Activity, verification: Verification, view: View
    ) -> Attempt:
        question, shown = self.opening.question, self.opening.shown
        sources, citations = view.with_roles("source"), find_citations(answer)
        quotes = [
            CheckedQuote(
                **{each.name: getattr(quote, each.name) for each in fields(quote)},
                shown=quote.verified and shown.holds(quote.text),
            )
            for quote in verification.quotes
        ]
        places = {
            quote: (quote.path, quote.start_line, quote.end_line or quote.start_line)
            for quote in quotes
            if quote.verified and quote.path and quote.start_line and quote.path in sources
        }
        for quote, place in places.items():
            if quote.shown and quote.cited:
                shown.add_lines(*place)
        passages, bad_citations = self._follow(view, citations)

        mentions = []
        for quote in list(quotes):
            if kind := self._quote_kind(answer, quote, quotes, activity, view, passages):
                mentions.append(Mention(quote.text, kind, quote.span))
                quotes.remove(quote)
        for quote in quotes:
            passages += self._passages_at(sources, *places[quote]) if quote in places else []
        passages = [_at_its_quotation(passage, quotes) for passage in passages]
        claims = []
        for claim in (*verification.code, *verification.figures):
            if kind := self._claim_kind(answer, claim, activity, view):
                mentions.append(Mention(claim.text, kind, claim.span))
            else:
                claims.append(claim)

        abstention = self._abstention(answer, verification, citations, activity)
        if abstention == "unchecked" and not citations:
            mentions.append(Mention(answer.rstrip(), "abstention", (0, len(answer.rstrip()))))
        is_chore = ("forget" in activity.tools_called and asks_to_forget(question)) or (
            "remember" in activity.tools_called and asks_to_remember(question)
        )
        return Attempt(
            question=question,
            answer=answer,
            round=round,
            quotes=tuple(quotes),
            mentions=tuple(sorted(mentions, key=lambda mention: mention.span)),
            passages=tuple({(p.path, p.offset, p.text): p for p in passages}.values()),
            bad_citations=tuple(bad_citations),
            abstained=abstention in ("plain", "unchecked"),
            shown=shown.passages,
            searches=activity.searches,
            warnings=tuple(verification.warnings),
            corpus=self.corpus,
            consult=self.consult,
            code=tuple(claim for claim in claims if claim.kind == "code"),
            figures=tuple(claim for claim in claims if claim.kind == "figure"),
            abstention=abstention,
            is_small_talk=is_small_talk(question, answer, is_chore=is_chore),
            search_tool=activity.search_tool,
        )

    def _abstention(
        self,
        answer: str,
        verification: Verification,
        citations: Sequence[Citation],
        activity: Activity,
    ) -> Abstention | None:
        abstention = abstention_in(
            answer,
            [quote.span for quote in verification.quotes],
            citations,
            given=" ".join(voice.text for voice in self.opening.voices if voice.kind == "user"),
            queries=activity.searches,
            found_nothing=activity.found_nothing,
        )
        is_early = activity.could_look and not activity.has_looked
        return "unsearched" if abstention and is_early else abstention

    def _quote_kind(
        self,
        answer: str,
        quote: CheckedQuote,
        quotes: Sequence[CheckedQuote],
        activity: Activity,
        view: View,
        cited_passages: Sequence[Passage],
    ) -> MentionKind | None:
        """What kind of mention the words are, or None if they stand as a quotation."""
        if quote.shown and quote.cited:
            return None
        queries = [Voice("query", query) for query in activity.searches]
        kind = mention_kind(answer, quote, [*self.opening.voices, *queries])
        if quote.shown:
            return kind if kind != "term" else None
        if kind not in (None, "term"):
            return kind
        if any(is_quoted_from(quote.text, text) for text in self._recalled(quote.cited, view)):
            return "memory"
        if is_translation(answer, quote, quotes, [passage.text for passage in cited_passages]):
            return "translation"
        consulted = {p.path for p in (*self.opening.shown.passages, *cited_passages)}
        return "title" if is_title(quote.text, view.with_roles("source"), consulted) else kind

    def _claim_kind(
        self, answer: str, claim: Claim, activity: Activity, view: View
    ) -> MentionKind | None:
        """Where code or a figure that no source holds came from, if it is honest all the same."""
        if claim.verified:
            return None

        def holds(text: str) -> bool:
            if claim.kind == "figure" and (numbers := numbers_in(claim.text)):
                return numbers <= numbers_in(text)
            return re.sub(r"\s", "", claim.text) in re.sub(r"\s", "", text)

        if any(map(holds, self._recalled(claim.cited, view))):
            return "memory"
        if any(holds(reply) and not holds(asked) for reply, asked in activity.own_results):
            return "tool"
        if claim.kind == "code":
            return None
        if is_calculated(answer, claim.span):
            return "calculation"
        if counts_what_was_searched(answer, claim.span):
            return "query"
        # The user's figure may be repeated or worked with, but not put down to a source.
        before, after = sentence_around(answer, claim.span)
        is_used = re.search(r"(?i)\byour?\b|[你您]", before) or is_calculated(
            answer, (claim.span[1] + len(after),) * 2, anywhere=True
        )
        speakers = (voice.kind for voice in self.opening.voices if holds(voice.text))
        return next(speakers, None) if is_used or not claim.cited else None

    def _recalled(self, cited: str | None, view: View) -> Iterator[str]:
        """The shown texts from outside the corpus that this citation, if there is one, names."""
        paths = [citation.path for citation in find_citations(cited or "")]
        for passage in self.opening.shown.passages:
            if self._is_recalled(passage, view) and (not paths or passage.path in paths):
                # A memory's date is shown with it, and may be repeated.
                yield f"{passage.text}\n{getattr(passage, 'at', '')}"

    def _follow(
        self, view: View, citations: Sequence[Citation]
    ) -> tuple[list[Passage], list[BadCitation]]:
        passages: list[Passage] = []
        bad = []
        for citation in citations:
            path, first, last = citation.path, citation.start_line, citation.end_line
            span = citation.start, citation.end
            shown = self._shown_at(path, first, last)
            if recalled := [passage for passage in shown if self._is_recalled(passage, view)]:
                passages += recalled
                continue
            sources = view.with_roles("source")
            lengths = {p: sources.document(p).body.line_count for p in resolve_path(sources, path)}
            if fitting := [p for p, length in lengths.items() if 1 <= first <= last <= length]:
                seen = [p for p in fitting if self._was_shown(sources, p, citation)]
                passages += self._passages_at(sources, (seen or fitting)[0], first, last)
                if not seen:
                    bad.append(BadCitation(str(citation), self._seen_of(fitting), span, "unseen"))
                continue
            if lengths:
                reason = f"that file has lines 1 to {max(lengths.values())}"
            elif resolve_path(view.with_roles("companion"), path):
                reason = "a model wrote that file, so cite the source that it leads to"
            else:
                reason = "there is no such file among your sources"
            bad.append(BadCitation(str(citation), reason, span))
        return passages, bad

    def _was_shown(self, view: View, path: str, citation: Citation) -> bool:
        """Whether some of the cited lines were shown, and the others are blank."""
        ranges = self.opening.shown.ranges(path, citation.path)
        first, last = citation.start_line, citation.end_line
        ranges = [(start, end) for start, end in ranges if start <= last and first <= end]
        body, at = view.document(path).body, first
        for start, end in [*ranges, (last + 1, last + 1)]:
            # One line is read at a time, since the gap may be most of a large file.
            if any(body.lines(n, n).text.strip() for n in range(at, start)):
                return False
            at = max(at, end + 1)
        return bool(ranges)

    def _seen_of(self, paths: Sequence[str]) -> str:
        ranges = self.opening.shown.ranges(*paths)[:_MAX_RANGES_LISTED]
        if not ranges:
            return "you were shown nothing of that file"
        listed = ", ".join(f"{first}-{last}" for first, last in ranges)
        return f"you were not shown all of those lines. Of that file you have read {listed}"

    def _is_recalled(self, passage: Passage, view: View) -> bool:
        """Whether a tool brought it from outside the corpus, unlike a file deleted since."""
        return hasattr(passage, "memory_id") or (self.has_own_tools and passage.path not in view)

    def _shown_at(self, path: str, first: int, last: int) -> Iterator[Passage]:
        for passage in self.opening.shown.passages:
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


def _at_its_quotation(passage: Passage, quotes: Sequence[CheckedQuote]) -> Passage:
    """A cited passage that runs over a page break gets the page of the words that were quoted."""
    end = passage.offset + len(passage.text)
    for quote in quotes:
        if quote.verified and quote.path == passage.path and quote.page and quote.source_span:
            first, last = quote.source_span
            if passage.offset <= first < end:
                if quote.page == passage.page:
                    break
                match = first - passage.offset, min(last, end) - passage.offset
                return replace(passage, page=quote.page, match=match, url=quote.url)
    return passage
