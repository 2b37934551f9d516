"""Mend an answer from its verdicts, and mark what cannot be mended."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from greplore.text.lines import LINE_END, line_start
from greplore.verify.citations import Citation
from greplore.verify.layout import JOINS_ROWS, JOINS_SECTIONS, STRUCK_OUT
from greplore.verify.markdown import UNVERIFIED
from greplore.verify.quotations import Quotation
from greplore.verify.result import Claim, Quote, Verification
from greplore.verify.sources import Sources

# A range of the answer, and what takes its place.
_Edit = tuple[int, int, str]
_OLD_MARK = re.compile(rf"(?:(?:\r\n|\r|\n)[ \t>]*| )?{re.escape(UNVERIFIED)}")


def unmarked(answer: str) -> str:
    """An answer without the marks of an earlier run, which may be out of date."""
    return _OLD_MARK.sub("", answer)


def mended(
    answer: str,
    result: Verification,
    quotations: Sequence[Quotation],
    citations: Sequence[Citation],
    sources: Sources,
) -> str:
    """The answer with real wordings and right citations, wherever `result` gives them."""
    edits: list[_Edit] = []
    # What leans on each citation. It may move only to a place that suits them all.
    leaning: dict[tuple[int, int], list[Quote | Claim]] = defaultdict(list)
    for quotation, quote in zip(quotations, result.quotes, strict=True):
        is_placed = quote.path is not None and quote.path in sources.scope
        if not is_placed or quote.reason in (STRUCK_OUT, JOINS_ROWS, JOINS_SECTIONS):
            continue
        if quote.status == "near" and quote.closest:
            edits.append(_reworded(answer, quotation, quote.closest))
        if quotation.citations:
            leaning[_nearest(quotation.citations, quote, sources).lines_at].append(quote)
        else:
            edits.append((quotation.end, quotation.end, f" {quote.citation}"))
    for claim in (*result.code, *result.figures):
        own = [each for each in citations if str(each) in (claim.cited or "")]
        if own and claim.status in ("found", "misattributed"):
            own.sort(key=lambda each: abs(each.start - claim.span[0]))
            leaning[_nearest(own, claim, sources).lines_at].append(claim)
    for citation in citations:
        edits += _moved(answer, citation, leaning[citation.lines_at], sources)
    return _edited(answer, edits)


def marked(answer: str, result: Verification) -> str:
    """The answer with a mark after each thing that is not verified."""
    found = LINE_END.search(answer)
    edits = {(quote.span[1], quote.span[1], f" {UNVERIFIED}") for quote in result.failed}
    for claim in result.failed_claims:
        start, end = claim.span
        gap = " "
        if claim.kind == "code" and LINE_END.search(answer, start, end):
            indent = re.findall(r"[ \t>]*", answer[line_start(answer, end) : end])[0]
            end -= answer[end - 1] == "\r"
            gap = (found[0] if found else "\n") + indent * ("```" in answer[start:end])
        edits.add((end, end, gap + UNVERIFIED))
    return _edited(answer, list(edits))


def _nearest(citations: Sequence[Citation], verdict: Quote | Claim, sources: Sources) -> Citation:
    """Of several citations, the first that fits a place, else the first of its file."""
    return min(
        citations,
        key=lambda each: (sources.file_of(each) != verdict.path, not _covers(each, verdict)),
    )


def _covers(citation: Citation, verdict: Quote | Claim) -> bool:
    first, last = verdict.start_line or 0, verdict.end_line or 0
    return first <= citation.end_line and citation.start_line <= last


def _reworded(answer: str, quotation: Quotation, real: str) -> _Edit:
    start, end = quotation.words_at
    written = answer[start:end]
    # The sentence's own full stop or comma may stand inside the closing mark.
    stop = re.findall(r"(?:(?<!\.)[.,;。，])?\s*\Z", written)[0] if real[-1].isalnum() else ""
    if start > quotation.start and answer[quotation.start] in '"“':
        real = real.translate(str.maketrans('"“”', "'‘’"))
    return start + len(written) - len(written.lstrip()), end, real + stop


def _moved(
    answer: str, citation: Citation, verdicts: list[Quote | Claim], sources: Sources
) -> Iterator[_Edit]:
    """Rewrite a citation in its own form."""
    path = sources.file_of(citation)
    there = [each for each in verdicts if each.path == path and _covers(citation, each)]
    astray = [each for each in verdicts if not each.verified and each not in there]
    if not astray:
        return
    places = [*astray, *there]
    if len({each.path for each in places}) > 1:
        return
    first = min(each.start_line or 0 for each in places)
    last = max(each.end_line or 0 for each in places)
    start, end = citation.lines_at
    old = answer[start:end]
    prefix = "L" if old.startswith("L") else ""
    new = f"{prefix}{first}" + (f"-{prefix}{last}" if last != first else "")
    if places[0].path != path:
        at = answer.rfind(citation.path, citation.start, start)
        # The path may be spelt in another way, or be shared with another range.
        if (
            at < 0
            or start - at - len(citation.path) > 2
            or re.match(r", ?\d", answer[end : end + 3])
        ):
            return
        yield at, at + len(citation.path), places[0].path or ""
    yield start, end, new
    # A link's label may repeat the lines.
    if (label_end := answer.find("](", citation.start, start)) > 0:
        numbers = r"\W{1,3}L?".join(re.findall(r"\d+", old))
        for found in re.compile(rf"(?<=[:L ]){numbers}\b").finditer(
            answer, citation.start, label_end
        ):
            yield found.start(), found.end(), new.replace("L", "")


def _edited(answer: str, edits: list[_Edit]) -> str:
    pieces, at = [], 0
    for start, end, text in sorted(edits):
        if start >= at:
            pieces += [answer[at:start], text]
            at = end
    return "".join([*pieces, answer[at:]])
