"""The markup that a reader does not see, as rules for each syntax.

A query looks at a few KB from the middle of a file, where a parser cannot know its state. So
these are patterns that each need only the markup itself. A rule never hides words that a reader
sees, and never joins what a reader sees apart: struck-out text keeps its marks, and so do the
tags between table cells.

Every pattern begins with a literal character, which lets the regex engine skip plain text. Its
repeats are bounded or stop at the next opening mark, which keeps the time linear.
"""

from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    """A piece of markup. The reader sees the pattern's one group, or nothing if it has none."""

    pattern: str
    shown: Callable[[str], str] | None = None  # gives what is seen of the match instead
    is_literal: bool = False  # the group holds no further markup


def _as_written(markup: str) -> str:
    return markup


def _unescaped(reference: str) -> str:
    import html

    return html.unescape(reference)


def _raised(markup: str) -> str:
    """Spell a superscript number so that 10² does not read as 102."""
    number = "".join(char for char in markup if char in "0123456789-−")
    return number.translate(str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻"))


def _numbered_document(role: str) -> str:
    name, _, number = role.strip(":`").partition(":`")
    return f"{name.upper()} {number}"


_REFERENCE = Rule(r"&(?:\#\d{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,31});", _unescaped)
_INLINE_TAGS = """a|abbr|b|bdi|big|cite|code|dfn|em|font|i|img|ins|kbd|mark|nobr|q|samp|small|span
    |strong|sub|time|tt|u|var|wbr"""
_ATTRIBUTES = r"(?:\s[^<>]{0,1000}+)?/?"
_HTML = (
    Rule(r"<sup>[-−]?\d{1,9}</sup>", _raised),
    Rule(r"<sup>((?!\d)[^<>]{1,300}+)</sup>"),
    Rule(r"<br\s?/?>", lambda _: " "),
    Rule(rf"</?(?:{_INLINE_TAGS}){_ATTRIBUTES}>"),
    Rule(r"<!--[^<>]{0,1000}+(?<=--)>"),
    _REFERENCE,
)

# A bracket straight after a letter or a bracket is an index in code, as in handlers[0](event).
_OPEN = r"\[(?<![A-Za-z0-9\]]\[)"
_LABEL = r"((?:[^\[\]]{1,500}+|\[[^\[\]]{0,200}+\]){0,9}+)\]"
_TARGET = r"(?:\((?:[^()]{1,1000}+|\([^()]{0,200}+\)){0,9}+\)|\[[^\[\]]{0,200}+\])"
_LINKS = (
    Rule(rf"{_OPEN}{_LABEL}{_TARGET}"),
    Rule(rf"{_OPEN}((?:[`\#@]|[^\W\d_])[^\[\]]{{1,200}}+)\]"),  # a link defined elsewhere
)
_MARKDOWN = (
    # Only a fence that names its language is sure to open a block, and not to close one.
    Rule(r"```++[ ]?\w[^`\n]*+\n(?:[^`]++|`(?!``))*+`*+", _as_written),
    Rule(r"``[^`\n](?:[^`\n]{1,300}+|`(?!`)){0,9}+``", _as_written),
    Rule(r"`[^`\n]{1,300}+`", _as_written),
    Rule(r"\\([!-/:-@\[-`{-~]|(?=\r?\n))", is_literal=True),
    Rule(r"\[\[(?:[^\[\]|\n]{1,200}+\|)?([^\[\]\n]{1,200}+)\]\](?!\()"),
    Rule(r"!\[\[[^\[\]\n]{1,200}+\]\]", _as_written),  # embeds a note that the reader does see
    Rule(r"\[(?<!\n\[)\^[^\[\]\s]{1,50}+\]"),
    Rule(rf"!\[{_LABEL}{_TARGET}"),
    *_LINKS,
    Rule(r"\[([^\[\]]{1,200}+)\]\((?:https?://|\#)[^()\s]{1,1000}+\)"),  # inside a word
    Rule(r"==(?<![A-Za-z0-9=]==)(?![\s=])([^=]{1,1000}+)(?<!\s)==(?![A-Za-z0-9=])"),
    Rule(r"<((?:https?://|[\w.+-]{1,64}+@)[^<>\s]{1,500}+)>", is_literal=True),
    Rule(r"\{(?::[ .\#\w]|\#\w)[^{}\n]{0,200}+\}"),  # attributes, as in {: .note} and {#id}
    Rule(r"\{[\w:-]{1,30}+\}`([^`<]{1,300}?)(?:\s<[^`<>]{1,300}+>)?`", is_literal=True),  # MyST
    *_HTML,
)
_MDX = (
    *_MARKDOWN,
    Rule(rf"</?(?!Del\b|Strike)[A-Z][\w.]{{0,60}}+{_ATTRIBUTES}>"),
    Rule(r"\{/\*[^{}]{0,1000}+(?<=\*/)\}"),
    Rule(r"""\{["']([^{}"'\n]{1,100}+)["']\}""", is_literal=True),
)

_ROLE = r":(?<!\w:)[A-Za-z][\w:+.-]{0,40}+(?<=:)`"
_ROLES = (
    Rule(r"``[^`]{1,300}+``", _as_written),
    Rule(r":(?:pep|rfc|PEP|RFC):`\d{1,5}`", _numbered_document),
    Rule(r":sup(?:erscript)?:`[-−]?\d{1,9}`", _raised),
    Rule(r":(?:del|strike|strikethrough):`[^`]{1,300}+`", _as_written),
    Rule(rf"{_ROLE}([^`<]{{1,300}}?)\s++<[^`<>]{{1,300}}+>`", is_literal=True),
    Rule(rf"{_ROLE}~(?:\w{{0,60}}+\.){{0,12}}+([^`]{{1,300}}+)`", is_literal=True),
    Rule(rf"{_ROLE}(?:!|(?<!file:`)\.)?([^`]{{1,300}}+)`", is_literal=True),
    Rule(r"`([^`<]{1,300}?)\s++<[^`<>]{1,1000}+>`__?", is_literal=True),
)
_RST = (
    *_ROLES,
    Rule(r"\ (?<!\.\.\ )\[(?:\d{1,4}|\#[\w-]{0,40}+|\*)\]_"),
    Rule(r":(?<=[^\s:]:)(:)(?=\r?\n\r?\n)", is_literal=True),  # before a literal block
    Rule(r"\\\ "),
    Rule(r"\\([*`_|\\])", is_literal=True),
)

_ADOC_LABEL = r"[^\s\[\]]{1,500}+\[\"?([^\[\]]{1,300}?)\"?(?:\^|,\s?\w{1,20}=[^\[\]]{0,99})?\]"
_ASCIIDOC = (
    Rule(r"\[\.?line-through\]\#[^\#]{1,1000}+\#", _as_written),
    *(Rule(rf"{macro}:{_ADOC_LABEL}") for macro in ("https?", "link", "xref", "mailto", "image")),
    Rule(r"footnote:[\w-]{0,40}+\[(?:[^\[\]]{1,1000}+|\[[^\[\]]{0,200}+\]){0,9}+\]"),
    *(Rule(rf"{macro}:\[([^\[\]]{{1,300}}+)\]") for macro in ("kbd", "btn", "pass")),
    Rule(r"<<(?:[^<>,\n]{1,200}+,\s?)?([^<>]{1,300}+)>>"),
    Rule(r"\[\[[\w:.-]{1,100}+\]\]"),
    Rule(r"\[\.[\w.-]{1,60}+\]\#\#?([^\#]{1,1000}+)\#\#?"),
    Rule(r"\#(?<![\w\#]\#)(?![\s\#])([^\#\n]{1,300}+)(?<!\s)\#(?!\w)"),
    Rule(r"\+(?<![\w+]\+)(?![\s+])([^+\n]{1,300}+)(?<!\s)\+(?!\w)", is_literal=True),
    Rule(r"\^[-−]?\d{1,9}\^", _raised),
    Rule(r"\ \+(?=\r?\n)"),
    Rule(r"\{(?:nbsp|sp)\}", lambda _: " "),
    Rule(r"\\([*_`\#+{\[<])", is_literal=True),
    _REFERENCE,
)

_TIME = r"\d{1,3}:\d\d(?::\d\d)?[,.]\d{1,3}"
_TIMING = rf"{_TIME}(?:[ ]{{1,9}}-->[ ]{{1,9}}|,){_TIME}[^\n]{{0,200}}+"
VOICE = r"<v(?:\.[\w.]{1,60}+)?[ ]([^<>\n]{1,100}+)>"
_SUBTITLES = (
    # With the blank line and the cue's number or name, so that a sentence runs on.
    Rule(rf"\n(?:\r?\n){{1,9}}+(?:[^\n]{{1,100}}+\n)??{_TIMING}"),
    Rule(rf"\n(?:\d{{1,9}}+[ \r]{{0,9}}+\n)?{_TIMING}"),
    Rule(rf"<(?:/?(?:[biuc]|font|lang)(?:[ .][^<>\n]{{0,200}}+)?|/v|{_TIME})>"),
    Rule(r"\{\\[^{}\n]{1,100}+\}"),
    _REFERENCE,
)

_CSV = (
    # Without their quotation marks, the cells "1","200" would read as one number.
    Rule(r'"(?<=\d")[,;]"?(?=\d)', _as_written),
    Rule(r'"(?<=\d[,;]")(?=\d)', _as_written),
    Rule(r'"(?<=[,;\t\n]")"(?=[,;\t\r\n]|\Z)'),
    Rule(r'"(?<=[,;\t\n]")(?=(?:""){0,9}+(?!"))'),
    Rule(r'"(")', is_literal=True),
    Rule(r'"(?=[,;\t\r\n]|\Z)'),
)


def _comments(marks: str) -> Rule:
    return Rule(rf"\n[ \t]{{0,200}}+(?:{marks})", lambda _: "\n")


_HASH = _comments(r"\#++[:']?")
_SLASH = _comments(r"//[/!]?+|/\*[*!]?+|\*++/?+(?=\s)")
_DOC_TAGS = (
    Rule(r"\{@(?:code|literal)\s([^{}]{1,300}+)\}", is_literal=True),
    Rule(r"\{@link(?:plain)?\s(?:[^{}\s(]{1,200}+(?:\([^{}()]{0,200}+\))?\s)?\#?([^{}]{1,300}+)\}"),
)
_XML_DOC_TAGS = (
    Rule(r'<(?:see|paramref|typeparamref)\ \w{1,9}="([^"<>]{1,200}+)"\ ?/>', is_literal=True),
    Rule(r"</?c>"),
)

RULES: dict[str, tuple[Rule, ...]] = {
    "markdown": _MARKDOWN,
    "mdx": _MDX,
    "rst": _RST,
    "asciidoc": _ASCIIDOC,
    "subtitles": _SUBTITLES,
    "xml": (Rule(r"<!\[CDATA\[((?:[^\]<]++|\](?!\]>)|<(?!!\[))*+)\]\]>", None, True), _REFERENCE),
    "csv": _CSV,
    "python": (_HASH, *_ROLES),
    "rust": (_SLASH, Rule(rf"\[(`[^\[\]`]{{1,200}}+`)\]{_TARGET}?")),
    "c_sharp": (_SLASH, *_XML_DOC_TAGS),
    "php": (_SLASH, _HASH, *_DOC_TAGS),
    **dict.fromkeys(("bash", "elixir", "ruby", "hash"), (_HASH,)),
    **dict.fromkeys(("c", "cpp", "go", "swift", "slash"), (_SLASH,)),
    **dict.fromkeys(
        ("java", "javascript", "kotlin", "scala", "typescript", "tsx"), (_SLASH, *_DOC_TAGS)
    ),
    **dict.fromkeys(("lua", "dash"), (_comments(r"--++"), _SLASH)),
    "semicolon": (_comments(r";++"), _HASH),
    "percent": (_comments(r"%++"),),
}
