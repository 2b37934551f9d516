"""Find the code that an answer attributes to a source. Its own examples are left alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greplore.verify.citations import LEAD_IN, PATH, Citation, citations_in, is_file_name
from greplore.verify.language import LanguageGuess, words_of
from greplore.verify.markdown import CITED, CodeBlock, Prose
from greplore.verify.statements import Statement, Statements

# The last line of a citation that names a file and no lines.
WHOLE_FILE = 10**18
# "Here it is:" points back to the sentence before it. A longer one has a subject of its own.
_POINTER_WORDS = 6
_FILE = re.compile(rf"(?x){PATH}")
_ONLY_CITATIONS = re.compile(rf"\W*(?:{LEAD_IN}\W+)?(?:and\W+)*")
_FILE_LABEL = re.compile(r"(?i)[\s#*]*(?:file|source|文件|来源)[*:： ]+`?[\w./\\-]+[`*:：]*")
_COMMENT = re.compile(
    r"\s*(?:#|//|--|;|/\*|<!--)\s*(?i:(?:file|from|source):?\s+)?(\S.*?)\s*(?:\*/|-->)?\s*\n"
)
# An editor's form of the opening fence: ```12:14:src/net.py
_NUMBERED_INFO = re.compile(r"(\d{1,18}):(\d{1,18}):(\S+)")
_CREDIT = re.compile(
    r"(?i)(?:\b(?:from|source:|defined in|implemented in)|来自|摘自|出自)[\s*`]*[\w./\\-]+\.\w"
)
_NOT_FROM_A_FILE = ("diff", "patch", "mermaid", "math")


class CitedCode(NamedTuple):
    """A block or a span of code, with its range in the answer."""

    code: str
    start: int
    end: int
    citations: tuple[Citation, ...]
    is_block: bool
    is_said_to_exist: bool = False  # as by "From a.py:", so that the file cannot be a new one


def find_cited_code(answer: str, prose: Prose, statements: Statements) -> list[CitedCode]:
    found = list(_blocks(answer, prose, statements))
    is_own: dict[int, bool] = {}
    for start, end in prose.code_spans:
        statement = statements.at(start)
        if statement.citations and statement.start not in is_own:
            is_own[statement.start] = _is_own(prose.text[statement.start : statement.end])
        if statement.citations and not is_own[statement.start]:
            code = answer[start:end].strip("`").strip()
            found.append(CitedCode(code, start, end, statement.citations, False))
    return sorted((each for each in found if re.search(r"\w", each.code)), key=lambda c: c.start)


def _blocks(answer: str, prose: Prose, statements: Statements) -> Iterator[CitedCode]:
    floor = 0  # text before this belongs to an earlier block
    for number, block in enumerate(prose.blocks):
        limit = prose.blocks[number + 1].start if prose.blocks[number + 1 :][:1] else len(answer)
        code, citations = labelled(block)
        lead_end = floor + len(prose.text[floor : block.start].rstrip(" \t\n>"))
        lead = statements.at(lead_end - 1) if lead_end > floor else None
        if lead:
            lead = lead._replace(start=max(lead.start, floor), end=lead_end)
        is_own = bool(lead and _is_own(prose.text[lead.start : lead.end]))
        if not citations and lead and not is_own:
            citations = _led_in(answer, prose, statements, lead, floor)
        floor = block.end
        if all(each.end_line == WHOLE_FILE for each in citations):
            after, end = _credit(prose, statements, block.end, limit)
            if after:
                citations, floor, is_own = after, end, False
        if citations and not is_own and not block.info.startswith(_NOT_FROM_A_FILE):
            is_credited = bool(lead and _CREDIT.search(answer, lead.start, lead.end))
            yield CitedCode(code, block.start, block.end, citations, True, is_credited)


def labelled(block: CodeBlock) -> tuple[str, tuple[Citation, ...]]:
    """The code, and a citation on its opening fence or in a comment on its first line."""
    place = block.start, block.start + len(block.info) + 3
    if numbered := _NUMBERED_INFO.fullmatch(block.info):
        return block.code, (Citation(numbered[3], int(numbered[1]), int(numbered[2]), *place),)
    code, cited = block.code, citations_in(block.info.replace('"', " "))
    if comment := _COMMENT.match(code):
        in_comment = citations_in(comment[1])
        if in_comment and in_comment[0].end - in_comment[0].start == len(comment[1]):
            code, cited = code[comment.end() :], in_comment
        elif " " not in comment[1] and is_file_name(comment[1]):
            code = code[comment.end() :]  # it names the file, and is no line of it
            if not cited and _CREDIT.search(comment[0]):
                cited = [Citation(comment[1], 1, WHOLE_FILE, *place)]
    return code, tuple(Citation(c.path, c.start_line, c.end_line, *place) for c in cited)


def _led_in(
    answer: str, prose: Prose, statements: Statements, lead: Statement, floor: int
) -> tuple[Citation, ...]:
    """The citations, or else the file, that the sentence before a block gives for it."""
    if cited := tuple(each for each in lead.citations if lead.start <= each.start < lead.end):
        return cited
    sentence = prose.text[lead.start : lead.end]
    words = words_of(sentence)
    is_label = bool(_FILE_LABEL.fullmatch(answer, lead.start, lead.end))
    if not is_label and not LanguageGuess(sentence).words("source_code").is_in(words):
        return ()
    if len(words) <= _POINTER_WORDS and lead.start > floor:
        before = statements.at(lead.start - 1)
        if before.citations and not _is_own(prose.text[before.start : before.end]):
            return tuple(each for each in before.citations if each.start >= floor)
    if not is_label and not sentence.rstrip("*_").endswith((":", "：")):
        return ()
    names = (next(filter(None, m.groups())) for m in _FILE.finditer(answer, lead.start, lead.end))
    place = lead.start, lead.start
    return tuple(Citation(name, 1, WHOLE_FILE, *place) for name in names if is_file_name(name))


def _credit(
    prose: Prose, statements: Statements, start: int, limit: int
) -> tuple[tuple[Citation, ...], int]:
    """The citations that stand alone on the line after a block, and where that line ends."""
    line = re.compile(r"[\s>]*+(.*)").match(prose.text, start, limit)
    if not line or not line[1] or line[1].rstrip("*_ ").endswith(":"):
        return (), start
    cited = [c for c in statements.at(line.start(1)).citations if start <= c.start < line.end()]
    rest = list(line[1].replace(CITED, " "))
    for each in cited:
        rest[each.start - line.start(1) : each.end - line.start(1)] = " " * (each.end - each.start)
    return (tuple(cited) if _ONLY_CITATIONS.fullmatch("".join(rest)) else ()), line.end()


def _is_own(sentence: str) -> bool:
    """Whether a sentence offers code as the writer's suggestion."""
    language = LanguageGuess(sentence)
    if language.words("own_code").is_in(words_of(sentence)):
        return True
    openers = language.words("own_code_openers")
    clauses = (words_of(clause) for clause in re.split(r"[;，]|, (?:so|then) ", sentence))
    return any(openers.length_at(words, words[0].isdigit()) for words in clauses if words)
