"""What a verification returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from greplore.backend import summarise_skips
from greplore.search.result import cite
from greplore.sources.store import Skip
from greplore.text.edges import size_of

Status = Literal["exact", "normalized", "elided", "near", "misattributed", "absent"]
VERIFIED = ("exact", "normalized", "elided")

# Agent clients start to cut a message near 10 KB.
_FEEDBACK_BYTES = 7000
_SHOWN_CHARS = 200
_REAL_CHARS = 1200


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
        head = f'{self.status}: "{_shortened(self.text, _SHOWN_CHARS)}"'
        if self.verified:
            return f"{head} {self.citation}"
        if self.closest is None:
            return f"{head}\n  {self.reason}"
        real = f'The source reads: "{_shortened(self.closest, _REAL_CHARS)}" {self.citation}'
        return f"{head}\n  {self.reason}\n  {real}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    quotes: list[Quote] = field(default_factory=list)
    files_searched: int = 0
    skipped: list[Skip] = field(default_factory=list)
    complete: bool = True
    warnings: list[str] = field(default_factory=list)

    @property
    def failed(self) -> list[Quote]:
        return [quote for quote in self.quotes if not quote.verified]

    @property
    def verified(self) -> bool:
        """Also true of an answer with no quotations."""
        return not self.failed

    @property
    def summary(self) -> str:
        total = len(self.quotes)
        if not total:
            return "The answer holds no quotations, so nothing was checked."
        return f"{total - len(self.failed)} of {total} quotation{'s' * (total > 1)} verified."

    def feedback(self) -> str:
        """What to tell the writer: each failure, with the real wording and its citation."""
        if self.verified:
            return self.summary
        lines, room = [self.summary], _FEEDBACK_BYTES
        for number, quote in enumerate(self.failed):
            room -= size_of(described := quote.describe()) + 1
            if room < 0:
                lines.append(f"{len(self.failed) - number} more failed.")
                break
            lines.append(described)
        lines += [_shortened(warning, _SHOWN_CHARS) for warning in self.warnings[:3]]
        lines.append(
            "Mend each one: copy the source's wording and citation, or search for a real passage,"
            " or say it in your own words without quotation marks."
        )
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {**asdict(self), "verified": self.verified, "summary": self.summary}


def skip_warning(skipped: list[Skip]) -> str:
    return f"`absent` does not cover the files that were skipped: {summarise_skips(skipped)}."


def _shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[:length]}…"
