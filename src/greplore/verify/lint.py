"""Find the catchphrases that a persona prompt dresses as quotations, and undress them."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from greplore.disk import write_atomically
from greplore.errors import InputError, NotFoundError
from greplore.sources.store import PERSONA_SUFFIX
from greplore.structure.front_matter import front_matter_end
from greplore.text.binary import is_binary
from greplore.text.decode import detect_encoding
from greplore.text.lines import count_line_ends, line_start
from greplore.verify.marks import MARKS
from greplore.verify.quotations import MAX_ANSWER_BYTES
from greplore.verify.result import Quote, Verification
from greplore.verify.rule import CITATION_RULE_MARK, with_citation_rule

_EMPHASISED = re.compile(r"(?s)(\*{1,3}|_{1,3})(.+)\1([.,;:!?。，！？]*)")


@dataclass(frozen=True, slots=True)
class Finding:
    """A quoted span that the corpus does not bear out. `line` is from before any fix."""

    persona: str
    line: int
    quote: Quote
    fixed: bool = False


@dataclass(frozen=True, slots=True)
class LintReport:
    """What `lint` found in persona files, and which of them it changed."""

    personas: list[str]
    findings: list[Finding]
    changed: list[str]
    without_rule: list[str]
    warnings: list[str]

    @property
    def clean(self) -> bool:
        return all(finding.fixed for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        findings = [
            {"persona": f.persona, "line": f.line, "fixed": f.fixed, **f.quote.to_dict()}
            for f in self.findings
        ]
        names = ("personas", "changed", "without_rule", "warnings", "clean")
        return {"findings": findings, **{name: getattr(self, name) for name in names}}


def persona_files(places: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """A file counts whatever its name. In a folder, only personas do."""
    files: list[Path] = []
    for place in map(Path, places):
        if place.is_dir():
            found = sorted(file for file in place.rglob(f"*{PERSONA_SUFFIX}") if file.is_file())
            if not found:
                raise NotFoundError(
                    f'No *{PERSONA_SUFFIX} file is under "{place}". Name the prompt files instead.'
                )
            files += found
        elif place.is_file():
            files.append(place)
        else:
            raise NotFoundError(f'No file or folder "{place}". Name a persona, or its folder.')
    return list({file.resolve(): file for file in files}.values())


def lint(files: Sequence[Path], verify: Callable[[str], Verification], *, fix: bool) -> LintReport:
    """Nothing is written until every file has been read and checked."""
    report = LintReport([str(file) for file in files], [], [], [], [])
    rewritten = {}
    for file in files:
        text, encode = _read(file)
        result = verify(_body(text))
        report.warnings.extend(w for w in result.warnings if w not in report.warnings)
        if not result.files_searched and result.quotes and not report.warnings:
            report.warnings.append("The corpus holds no sources. Name the right one with --corpus.")
        for quote in result.failed:
            finding = Finding(str(file), 1 + count_line_ends(text, 0, quote.span[0]), quote)
            report.findings.append(replace(finding, fixed=fix and bool(_undressed(text, quote))))
        if not fix and CITATION_RULE_MARK not in text:
            report.without_rule.append(str(file))
        if fix and (mended := with_citation_rule(_fixed(text, result, verify))) != text:
            rewritten[file] = encode(mended)
    for file, data in rewritten.items():
        write_atomically(file, data)
        report.changed.append(str(file))
    return report


def _read(file: Path) -> tuple[str, Callable[[str], bytes]]:
    """The text, and a way to write an edit of it that keeps every other byte."""
    if file.stat().st_size > MAX_ANSWER_BYTES:
        raise InputError(f'"{file}" is over {MAX_ANSWER_BYTES:,} bytes. Name a persona prompt.')
    data = file.read_bytes()
    if is_binary(data):
        raise InputError(f'"{file}" is not text. Name a persona prompt.')
    codec, mark, _ = detect_encoding(data)
    errors = "replace" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text = data[len(mark) :].decode(codec, errors)

    def encode(edited: str) -> bytes:
        if mark + text.encode(codec, errors) != data:
            raise InputError(f'"{file}" cannot be rewritten as {codec} intact. Save it as UTF-8.')
        return mark + edited.encode(codec, errors)

    return text, encode


def _body(text: str) -> str:
    """The text with its front matter blanked, since quotation marks there are only syntax."""
    end = front_matter_end(text)
    return re.sub(r"[^\r\n]", " ", text[:end]) + text[end:]


def _fixed(text: str, result: Verification, verify: Callable[[str], Verification]) -> str:
    """Repeats, since taking off one pair of marks may bare another."""
    while True:
        edited, limit = text, len(text)
        for quote in reversed(result.failed):
            if (edit := _undressed(text, quote)) and edit[1] <= limit:
                limit, end, phrase = edit
                edited = edited[:limit] + phrase + edited[end:]
        if edited == text:
            return text
        text, result = edited, verify(_body(edited))


def _undressed(text: str, quote: Quote) -> tuple[int, int, str] | None:
    """For a span in both marks and emphasis, the range to replace and its replacement."""
    start, end = quote.span
    may_be_real = quote.status in ("misattributed", "unchecked")
    if may_be_real or text[start] not in MARKS or text[end - 1] not in MARKS:
        return None
    phrase = text[start + 1 : end - 1].strip()
    inside = _EMPHASISED.fullmatch(phrase)
    stop = ""
    if inside and inside[1] not in inside[2]:
        phrase, stop = inside[2], inside[3]
    before = text[line_start(text, start) : start]
    opening = before[len(before.rstrip("*_")) :]
    closing = re.compile(rf"([.,;:!?。，！？]*){re.escape(opening[::-1])}").match(text, end)
    # In **a**"b"**c**, the stars belong to the words on either side.
    if opening and closing and _opens(before, opening):
        return start - len(opening), closing.end(), f"*{phrase}*{stop}{closing[1]}"
    return (start, end, f"*{phrase}*{stop}") if inside and inside[1] not in inside[2] else None


def _opens(before: str, run: str) -> bool:
    earlier = before[: -len(run)]
    return not earlier[-1:].strip() or re.findall("[*_]+", earlier).count(run) % 2 == 0
