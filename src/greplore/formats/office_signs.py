"""Put into an Office tree, as plain text, the characters that it records in other ways."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from greplore.formats.package import attribute
from greplore.formats.symbols import as_drawn, extend_instruction, field_text, symbol

_OFF = ("0", "false", "off")


def text_element(text: str) -> Element:
    element = Element("t")
    element.text = text
    return element


def spell_signs(
    tree: Element, style_font: Callable[[Element, Element], str | None] | None = None
) -> None:
    """Symbols, emoji, check boxes and the signs of equations.

    `style_font` gives the font that a Word paragraph's and run's styles set.
    """
    for paragraph in tree.iter("p"):
        # Of the fields that are open. One that has reached its result is None.
        instructions: list[str | None] = []
        for run in _runs(paragraph):
            font = _own_font(run) or (style_font(paragraph, run) if style_font else None)
            for index, child in enumerate(run):
                if child.tag == "t" and child.text:
                    private = attribute(run.find("rPr/sym"), "typeface")
                    child.text = as_drawn(child.text, font, private)
                elif child.tag == "instrText":
                    extend_instruction(instructions, child.text or "")
                elif child.tag == "fldChar":
                    step = attribute(child, "fldCharType")
                    ended = instructions.pop() if instructions and step != "begin" else None
                    shown = field_text(ended or "") if step == "end" else _form_value(child)
                    if step != "end":
                        instructions.append("" if step == "begin" else None)
                    run[index] = text_element(shown) if shown else child
    for element in list(tree.iter()):
        if element.tag in ("sym", "symEx") and (code := attribute(element, "char")):
            element.tag, element.text = "t", symbol(_hexadecimal(code), attribute(element, "font"))
        elif element.tag == "fldSimple" and element.find(".//t") is None:
            element.append(text_element(field_text(attribute(element, "instr") or "") or ""))
        elif element.tag == "OLEObject" and "Equation" in element.get("ProgID", ""):
            element.append(text_element("\ufffd"))
        elif element.tag in ("nary", "rad", "d"):
            _spell_operator(element)


def _runs(element: Element) -> list[Element]:
    """The runs of a paragraph. Those in its text boxes belong to other paragraphs."""
    return [run for child in element for run in ([child] if child.tag == "r" else _runs(child))]


def _own_font(run: Element) -> str | None:
    if (properties := run.find("rPr")) is None:
        return None
    fonts = properties.find("rFonts")
    in_word = (
        attribute(fonts, "ascii") or attribute(fonts, "hAnsi") or attribute(fonts, "asciiTheme")
    )
    return in_word or attribute(properties.find("latin"), "typeface")


def _form_value(start: Element) -> str | None:
    """What a check box or a drop-down list of a form shows."""
    if (box := start.find("ffData/checkBox")) is not None:
        state = next((e for tag in ("checked", "default") for e in box.findall(tag)), None)
        return "☐" if state is None or attribute(state, "val") in _OFF else "☒"
    choices = {str(n): e for n, e in enumerate(start.iterfind("ffData/ddList/listEntry"))}
    chosen = attribute(start.find("ffData/ddList/result"), "val") or "0"
    return attribute(choices.get(chosen), "val")


def _spell_operator(element: Element) -> None:
    def sign(name: str, default: str) -> Element:
        given = attribute(element.find(f"{element.tag}Pr/{name}"), "val")
        return text_element(default if given is None else given)

    if element.tag == "d":
        for operand in element.findall("e")[1:]:
            operand.insert(0, sign("sepChr", "|"))
        element.insert(0, sign("begChr", "("))
        element.append(sign("endChr", ")"))
    elif element.tag == "nary":
        element.insert(0, sign("chr", "∫"))
    else:
        for operand in element.findall("e"):
            operand.insert(0, text_element("√"))


def _hexadecimal(code: str) -> int:
    try:
        return int(code, 16)
    except ValueError:
        return 0
