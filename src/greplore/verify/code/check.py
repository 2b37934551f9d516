"""Check that the code which an answer attributes to a source is there."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from greplore.backend import Document, Excerpt
from greplore.structure.syntax import is_prose, syntax_of
from greplore.text.lines import with_lf
from greplore.verify.citations import Citation, is_file_name, resolve_path
from greplore.verify.code.attribution import WHOLE_FILE, CitedCode
from greplore.verify.code.match import CodeText, Snippet
from greplore.verify.result import Claim, ClaimStatus
from greplore.verify.sources import NEARBY_LINES, OUT_OF_TIME, Sources

# This much of a file is read on each side of the cited line.
_READ_CHARS = 200_000
_OTHER_PLACES = 8
_SHOWN_LINES = 40
_NEAR_SCORE = 60
# Aligning takes time in the product of the two lengths.
_MAX_ALIGNED_CHARS = 2000
# A name, a call with no arguments shown, a flag or a path: it is mentioned, and not copied.
_NAME = re.compile(r"[-@$.<#/]{0,2}[^\W\d][\w./:#-]*(?:\((?:\.\.\.|…)?\)|\[\]|[>!?=*])?")
_KEYWORDS = ("true", "false", "none", "null", "nil", "undefined")


class CodeChecker:
    """Gives cited code its verdict."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._read: dict[tuple[str, int], tuple[Excerpt, CodeText]] = {}

    def check(self, cited: CitedCode) -> Claim | None:
        """None if it turns out to be attributed to no source."""
        claim = self._judge(cited)
        # A search that was cut short does not show that a name is in no source.
        if claim and claim.status == "absent" and self._sources.deadline.cut_work_short:
            return replace(claim, status="unchecked", reason=OUT_OF_TIME)
        return claim

    def _judge(self, cited: CitedCode) -> Claim | None:
        sources = self._sources
        files = [(c, path) for c in cited.citations if (path := sources.file_of(c))]
        has_lines = any(citation.end_line != WHOLE_FILE for citation in cited.citations)
        if not (files or has_lines or cited.is_said_to_exist):
            return None  # a file that does not exist may be one that the answer asks to create
        code = textwrap.dedent(with_lf(cited.code)).strip("\n").rstrip()
        names = (str(c) if c.end_line != WHOLE_FILE else c.path for c in cited.citations)
        claim = Claim(
            kind="code",
            text=code,
            span=(cited.start, cited.end),
            status="absent",
            verified=False,
            cited=" ".join(names),
        )
        if sources.deadline.passed():
            return replace(claim, status="unchecked", reason=OUT_OF_TIME)
        if not cited.is_block and _NAME.fullmatch(code):
            is_file = is_file_name(code) and resolve_path(sources.everything, code)
            return None if is_file or code.lower() in _KEYWORDS else self._name(claim, files)

        snippet = Snippet(code, whole_lines="\n" in code)
        if not snippet.pieces:
            return None
        margin = 0 if cited.is_block else NEARBY_LINES
        moved = None
        for citation, path in files:
            for found in self._occurrences(claim, snippet, citation, path):
                first, last = found.start_line or 0, found.end_line or 0
                if first - margin <= citation.end_line and citation.start_line <= last + margin:
                    return found
                moved = moved or found
        reason = next(filter(None, map(sources.path_fault, cited.citations)), None)
        if moved := moved or self._elsewhere(claim, snippet):
            reason = (None if files else reason) or f"It is not at {claim.cited}."
            return replace(moved, status="misattributed", verified=False, reason=reason)
        if not files:
            return replace(claim, reason=reason or f'It is not in "{sources.collection}".')
        return max((self._nearest(claim, *file) for file in files), key=lambda pair: pair[0])[1]

    def _text_of(self, citation: Citation, path: str) -> tuple[Excerpt, CodeText]:
        body = self._sources.scope.document(path).body
        at = body.line_offset(citation.start_line) if body.length > 2 * _READ_CHARS else _READ_CHARS
        if (path, at) not in self._read:
            excerpt = body.read(at - _READ_CHARS, at + _READ_CHARS)
            self._read[path, at] = excerpt, _code_text(excerpt, path)
        return self._read[path, at]

    def _occurrences(
        self, claim: Claim, snippet: Snippet, citation: Citation, path: str
    ) -> Iterator[Claim]:
        """Where the code stands: first from the cited lines on, then in the whole file."""
        excerpt, text = self._text_of(citation, path)
        body = self._sources.scope.document(path).body
        near = body.line_offset(citation.start_line - NEARBY_LINES) - excerpt.offset
        for span in [*islice(text.find(snippet, near), 4), *islice(text.find(snippet), 20)]:
            yield _placed(claim, "found", path, excerpt, *span)

    def _elsewhere(self, claim: Claim, snippet: Snippet) -> Claim | None:
        words = max((re.findall(r"[^\W_]+", line) for line in claim.text.split("\n")), key=len)
        # A short expression stands in many files by chance.
        if len(words) < 2:
            return None
        for document, place in islice(self._sources.places_with(words), _OTHER_PLACES):
            reach = 4 * len(claim.text)
            excerpt = document.body.read(place.offset - reach, place.end + reach)
            for span in _code_text(excerpt, document.path).find(snippet):
                return _placed(claim, "found", document.path, excerpt, *span)
        return None

    def _name(self, claim: Claim, files: list[tuple[Citation, str]]) -> Claim:
        """A sentence may name what is defined elsewhere, so a name need only be in some source."""
        names = re.findall(r"\w+", claim.text)
        found = claim
        for name in names:
            pattern = re.compile(rf"(?<![A-Za-z0-9_]){name}(?![A-Za-z0-9_])")
            for document, excerpt in self._places_of(name, files):
                if match := pattern.search(excerpt.text):
                    found = _placed(claim, "found", document.path, excerpt, *match.span())
                    break
            else:
                claim = self._nearest(claim, *files[0])[1] if files else claim
                return replace(claim, status="absent", reason=f"No source has the name {name}.")
        return found

    def _places_of(
        self, name: str, files: list[tuple[Citation, str]]
    ) -> Iterator[tuple[Document, Excerpt]]:
        for citation, path in files:
            document = self._sources.scope.document(path)
            excerpt = self._text_of(citation, path)[0]
            near = document.body.line_offset(citation.start_line)
            yield document, excerpt.slice(max(near, excerpt.offset), excerpt.end)
            yield document, excerpt
        if words := re.findall(r"[^\W_]+", name):
            yield from islice(self._sources.places_with(words), 25 * _OTHER_PLACES)

    def _nearest(self, claim: Claim, citation: Citation, path: str) -> tuple[float, Claim]:
        """A failure that shows the real code: the cited lines, or the likest of a long range."""
        from rapidfuzz.fuzz import partial_ratio_alignment

        body = self._sources.scope.document(path).body
        start = body.line_offset(citation.start_line)
        end = body.line_offset(min(citation.end_line, body.line_count) + 1)
        excerpt = body.read(start, min(end, start + _READ_CHARS))
        like = partial_ratio_alignment(claim.text[:_MAX_ALIGNED_CHARS], excerpt.text)
        if not like or not excerpt.text.strip():
            return 0, replace(claim, reason=f"There is no code at {citation}.")
        is_long = excerpt.text.count("\n") > _SHOWN_LINES
        span = (like.dest_start, like.dest_end) if is_long else (0, len(excerpt.text.rstrip()))
        status: ClaimStatus = "near" if like.score >= _NEAR_SCORE else "absent"
        reason = "It differs from the source's code." if status == "near" else "It is not there."
        return like.score, replace(_placed(claim, status, path, excerpt, *span), reason=reason)


def _code_text(excerpt: Excerpt, path: str) -> CodeText:
    return CodeText(excerpt.text, is_prose=is_prose(syntax_of(path)))


def _placed(
    claim: Claim, status: ClaimStatus, path: str, excerpt: Excerpt, start: int, end: int
) -> Claim:
    """The claim with the whole lines that a range of an excerpt lies in."""
    text = excerpt.text
    before = re.split(r"[\r\n]", text[max(0, start - 200) : start])[-1]
    after = re.split(r"[\r\n]", text[end : end + 200])[0]
    lines = with_lf(before + text[start:end] + after).split("\n")[: 5 * _SHOWN_LINES]
    return replace(
        claim,
        status=status,
        verified=status == "found",
        path=path,
        start_line=excerpt.line_at(excerpt.offset + start),
        end_line=excerpt.line_at(excerpt.offset + max(start, end - 1)),
        source_text=textwrap.dedent("\n".join(lines)).strip("\n"),
    )
