"""What a verification returns."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from greplore.backend import summarise_skips
from greplore.search.result import cite
from greplore.sources.store import Skip
from greplore.text.edges import size_of

Status = Literal["exact", "normalized", "elided", "near", "misattributed", "absent", "unchecked"]
VERIFIED = ("exact", "normalized", "elided")
ClaimKind = Literal["citation", "code", "figure"]
ClaimStatus = Literal["found", "derived", "near", "misattributed", "absent", "unchecked"]

# Agent clients start to cut a message near 10 KB.
_FEEDBACK_BYTES = 7000
_SHOWN_CHARS = 200
_REAL_CHARS = 1200
_ADVICE = {
    "quotation": "Mend each one: copy the source's wording and citation, or search for a real"
    " passage, or say it in your own words without quotation marks.",
    "citation": "Cite only files and lines that exist, as a search gave them.",
    "code": "Copy cited code as the file has it, with ... for what you leave out. If the code is"
    " your own, say so and give it no citation.",
    "figure": "Give each figure as its source does, and cite the lines that hold it. If you worked"
    " one out, put the figures that it comes from in the same sentence.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Quote:
    """One quotation's verdict. The place is that of the real wording, and None if there is none."""

    text: str
    status: Status
    verified: bool
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    section: str | None = None
    closest: str | None = None
    page: int | None = None
    url: str | None = None
    reason: str | None = None  # why it is not verified
    cited: str | None = None  # the citation that the answer gave
    span: tuple[int, int] = (0, 0)  # its range in the answer, marks included
    source_span: tuple[int, int] | None = None
    source_text: str | None = None  # the source's wording, on one line
    left_out: tuple[str, ...] = ()  # the source's words at each gap or insertion, in order
    after_negation: str | None = None  # the source's words just before it, if they negate
    ocr: bool = False  # whether the source's wording was read from a picture

    @property
    def notes(self) -> list[str]:
        """What a reader should know whatever the verdict, as sentences."""
        notes = [f'Left out: "{_shortened(words, _REAL_CHARS)}"' for words in self.left_out]
        if self.after_negation:
            notes.append(f'It begins just after a negation: "{self.after_negation}"')
        if self.ocr:
            notes.append("The source's wording was read by OCR, which may have misread it.")
        return notes

    @property
    def citation(self) -> str | None:
        if self.path is None or self.start_line is None or self.end_line is None:
            return None
        return cite(self.path, self.start_line, self.end_line)

    def differences(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The ranges of `text` and of `closest` in which the two differ."""
        from greplore.verify.closest import differences

        return differences(self.text, self.closest) if self.closest else ([], [])

    def describe(self) -> str:
        """The verdict as plain text, with what it takes to mend a failure."""
        lines = [f'{self.status}: "{_shortened(self.text, _SHOWN_CHARS)}"']
        if self.verified:
            lines[0] += f" {self.citation}"
        else:
            lines.append(self.reason or "")
        if self.closest is not None:
            real = _shortened(self.closest, _REAL_CHARS)
            lines.append(f'The source reads: "{real}" {self.citation}')
        return "\n  ".join([*lines, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """The verdict on a citation, a piece of code or a figure in an answer.

    The place is where it really is, or where the nearest thing to it is.
    """

    kind: ClaimKind
    text: str
    span: tuple[int, int]  # its range in the answer
    status: ClaimStatus
    verified: bool
    reason: str | None = None  # why it is not verified, or how a figure was derived
    cited: str | None = None  # the citation that the answer gave
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    source_text: str | None = None  # the real code, or the source's words around a figure
    url: str | None = None
    page: int | None = None  # of a figure or a citation, in a file that has pages

    @property
    def citation(self) -> str | None:
        if self.path is None or self.start_line is None or self.end_line is None:
            return None
        return cite(self.path, self.start_line, self.end_line)

    def describe(self) -> str:
        """The verdict as plain text, with what it takes to mend a failure."""
        head = f"{self.kind} {self.status}: {_shortened(self.text, _SHOWN_CHARS)}"
        if self.verified:
            place = self.reason or (self.citation if self.kind != "citation" else "")
            return f"{head} {place or ''}".rstrip()
        lines = [head, self.reason or ""]
        if self.source_text and self.kind == "code":
            real = self.source_text[:_REAL_CHARS].split("\n")
            lines += [f"The source reads, at {self.citation}:", *(f"  {line}" for line in real)]
        elif self.source_text:
            real_words = _shortened(self.source_text, _REAL_CHARS)
            lines.append(f'The source reads: "{real_words}" {self.citation}')
        return "\n  ".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    """The verdicts on one answer. Citations, code and figures count only if it is `strict`."""

    quotes: list[Quote] = field(default_factory=list)
    files_searched: int = 0
    skipped: list[Skip] = field(default_factory=list)
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    citations: list[Claim] = field(default_factory=list)
    code: list[Claim] = field(default_factory=list)
    figures: list[Claim] = field(default_factory=list)
    strict: bool = False
    fixed: str | None = None  # the mended answer, if it was asked for

    @property
    def failed(self) -> list[Quote]:
        """The quotations that are not verified."""
        return [quote for quote in self.quotes if not quote.verified]

    @property
    def claims(self) -> list[Claim]:
        """The citations, code and figures, in the answer's order."""
        return sorted([*self.citations, *self.code, *self.figures], key=lambda claim: claim.span)

    @property
    def failed_claims(self) -> list[Claim]:
        """The citations, code and figures that are not verified, whether or not they count."""
        return [claim for claim in self.claims if not claim.verified]

    @property
    def verified(self) -> bool:
        """Also true of an answer with nothing to check."""
        return not self.failed and not (self.strict and self.failed_claims)

    @property
    def summary(self) -> str:
        """The counts of what decides `verified`, in one sentence."""
        groups: list[tuple[Sequence[Quote | Claim], str, str]] = [
            (self.quotes, "quotation", "quotations")
        ]
        if self.strict:
            groups.append((self.citations, "citation", "citations"))
            groups.append((self.code, "piece of code", "pieces of code"))
            groups.append((self.figures, "figure", "figures"))
        counts = [
            f"{sum(each.verified for each in items)} of {len(items)} {many if items[1:] else one}"
            for items, one, many in groups
            if items
        ]
        if counts:
            return f"{', '.join(counts)} verified."
        if self.strict:
            return "The answer holds no quotation, citation, cited code or figure to check."
        if self.claims:
            return "The answer holds no quotations."
        return "The answer holds no quotations, so nothing was checked."

    def feedback(self) -> str:
        """What to tell the writer: each failure, with the real wording and its citation."""
        if self.verified:
            return self.summary
        failures: list[Quote | Claim] = [*self.failed, *(self.failed_claims if self.strict else ())]
        lines, room = [self.summary], _FEEDBACK_BYTES
        for number, failure in enumerate(failures):
            room -= size_of(described := failure.describe()) + 1
            if room < 0:
                lines.append(f"{len(failures) - number} more failed.")
                break
            lines.append(described)
        lines += [_shortened(warning, _SHOWN_CHARS) for warning in self.warnings[:3]]
        kinds = {each.kind if isinstance(each, Claim) else "quotation" for each in failures}
        return "\n".join([*lines, *(advice for kind, advice in _ADVICE.items() if kind in kinds)])

    def with_urls(
        self, url_of: Callable[[str, int | None, int | None], str | None]
    ) -> "Verification":
        """A copy in which each place has the address that `url_of(path, line, page)` gives."""

        def linked(claims: list[Claim]) -> list[Claim]:
            return [replace(c, url=c.path and url_of(c.path, c.start_line, c.page)) for c in claims]

        return replace(
            self,
            quotes=[
                replace(q, url=q.path and url_of(q.path, q.start_line, q.page)) for q in self.quotes
            ],
            citations=linked(self.citations),
            code=linked(self.code),
            figures=linked(self.figures),
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {**asdict(self), "verified": self.verified, "summary": self.summary}


def skip_warning(skipped: list[Skip]) -> str:
    return f"`absent` does not cover the files that were skipped: {summarise_skips(skipped)}."


def _shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[:length]}…"
