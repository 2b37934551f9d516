"""Fonts whose codes stand for other characters: in Symbol, the letter m is drawn as μ."""

import re
from functools import lru_cache

_UNKNOWN = "\ufffd"
# Adobe's Symbol encoding from 0x20 and from 0xA0. Pieces of tall brackets follow Unicode.
_SYMBOL = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xFF)],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
        "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\ufffd⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        strict=True,
    )
)
# The faces, bullets, arrows, ticks and boxes that Word itself inserts.
_WINGDINGS = dict(
    zip(
        b" JKLlnoqux\xa7\xa8\xab\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xef\xf0\xf3\xfb\xfc\xfd\xfe",
        " ☺😐☹●■□❑◆⌧▪☐★➢←→↑↓←→⇦⇨⬄✗✓☒☑",
        strict=True,
    )
)
_FONTS = {
    **dict.fromkeys(("symbol", "symbolmt", "symbolps", "standardsymbolsl"), _SYMBOL),
    **dict.fromkeys(("wingdings", "wingdingsregular"), _WINGDINGS),
    **{name: {32: " "} for name in ("wingdings2", "wingdings3", "webdings", "mtextra")},
    **{name: {32: " "} for name in ("zapfdingbats", "monotypesorts", "marlett")},
}
# Windows also gives the codes of such a font at this place in the private use area.
_PRIVATE_BASE = 0xF000
PRIVATE_CODE = re.compile("[\uf020-\uf0ff]")
_FIELD = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,5}|\d{1,6})\b(?:.*?\\f\s*("[^"]*"|\S+))?', re.I)
_MAX_FIELD_DEPTH = 20  # as in Word
# Word keeps no result for these fields, and draws them from their instructions.
_BUTTON = re.compile(r"\s*(?:MACRO|GOTO)BUTTON\s+\S+\s(.*)", re.I)
_FORMAT_SWITCH = re.compile(r"\\\*\s*\w+")
_EQUATION = re.compile(r"\s*EQ\s", re.I)
_RUBY = re.compile(
    r"""(?ix)\s*EQ\s+(?:\\\*\s*(?:"[^"]*"|\w+)\s*)*
    \\o(?:\\a\w)?\(\\s\\up\ ?\d+\([^()]*\)[,;]([^()\\]+)\)\s*$"""
)
_FRACTION = re.compile(r"\s*EQ\s+\\f ?\(\s*(\w+)\s*[,;]\s*(\w+)\s*\)\s*$", re.I)


def is_symbol_font(font: str | None) -> bool:
    return bool(font) and _table(font) is not None


def as_drawn(text: str, font: str | None, private_font: str | None = None) -> str:
    """The characters that a font shows for a text. One that is not known becomes U+FFFD.

    A slide names a second font, `private_font`, for the codes in the private use area alone.
    """
    if private_font:
        text = PRIVATE_CODE.sub(lambda code: as_drawn(code[0], private_font), text)
    if (table := _table(font)) is None:
        return PRIVATE_CODE.sub(_UNKNOWN, text)
    codes = (ord(char) - _PRIVATE_BASE * bool(PRIVATE_CODE.match(char)) for char in text)
    return "".join(table.get(code, _UNKNOWN) if 32 <= code < 256 else chr(code) for code in codes)


def symbol(code: int, font: str | None) -> str:
    """The character that Insert Symbol records as a code in a font."""
    return as_drawn(chr(code), font) if 32 <= code <= 0x10FFFF else _UNKNOWN


def extend_instruction(instructions: list[str | None], text: str) -> None:
    """Add to the innermost instruction of the open fields. Those in their results are None.

    So the result of a field inside an instruction becomes part of that instruction.
    """
    for at in reversed(range(len(instructions))[-_MAX_FIELD_DEPTH:]):
        if (instruction := instructions[at]) is not None:
            instructions[at] = instruction + text
            return


def field_text(instruction: str) -> str | None:
    """What Word draws for a field such as `SYMBOL 109 \\f "Symbol"`. None if it keeps a result."""
    if button := _BUTTON.match(instruction):
        return _FORMAT_SWITCH.sub("", button[1]).strip() or None
    if fraction := _FRACTION.match(instruction):
        return f" {fraction[1]}/{fraction[2]}"  # the space keeps 1½ from reading as 11/2
    if _EQUATION.match(instruction):
        ruby = _RUBY.match(instruction)  # a word with its pronunciation above it
        return ruby[1] if ruby else _UNKNOWN
    if not (found := _FIELD.match(instruction)):
        return None
    code = int(found[1], 16 if "x" in found[1].lower() else 10)
    return symbol(code, (found[2] or "").strip('"'))


@lru_cache(256)
def _table(font: str | None) -> dict[int, str] | None:
    name = (font or "").lower().replace(" ", "").replace("-", "").strip("'")
    return _FONTS.get(name)
