"""What one node of a syntax tree defines: its kind, its name and how an outline shows it."""

import re
from typing import NamedTuple

from tree_sitter import Node

from greplore.structure.sections import SectionKind

_KEYWORDS = frozenset(
    """class concept const def delegate enum extension fn fun func function interface let
    macro_rules! mod module namespace object protocol record static struct trait type typealias
    typedef union using val var actor @interface #define""".split()  # noqa: SIM905
)
_ELIXIR: dict[str, SectionKind] = {
    **dict.fromkeys(("defmodule", "defprotocol"), "module"),
    **dict.fromkeys(("def", "defp", "defdelegate", "defguard", "defguardp"), "function"),
    **dict.fromkeys(("defmacro", "defmacrop"), "macro"),
    "defimpl": "extension",
}
# Members that a keyword names.
_UNNAMED = {
    "init_declaration": "init",
    "deinit_declaration": "deinit",
    "subscript_declaration": "subscript",
    "secondary_constructor": "constructor",
    "indexer_declaration": "this",
    "operator_declaration": "operator",
}
_NAME_FIELDS = ("name", "left", "key", "property", "pattern")
_NAME_TYPES = ("variable_list", "variable_declaration", "property_element", "name", "identifier")
_FUNCTION_VALUES = frozenset(
    {"arrow_function", "function_expression", "generator_function", "function_definition"}
)
_C_TYPES = ("struct_specifier", "union_specifier", "enum_specifier", "class_specifier")
_C_STATEMENTS = frozenset({"if", "else", "for", "while", "switch", "return", "defined"})
_TEST = re.compile(
    r"""(?:\w{1,20}\.)?(describe|context|suite|it|test)(?:\.\w{1,20})?[( ]\s{0,40}"""
    r"""(["'`])([^\n]{1,200}?)\2\s{0,40}(?:,|do\b|\)\s?do\b)"""
)
_QUALIFIER = re.compile(r"::|[.:#]")
_MAX_NAME_CHARS = 200


class Definition(NamedTuple):
    """What a node defines."""

    kind: SectionKind
    name: str
    label: str
    offset: int  # of its name
    owners: tuple[str, ...] = ()  # that its own name gives, as in `Session::send`


def definition_of(node: Node, kind: SectionKind, text: str, syntax: str) -> Definition | None:
    """None if a node whose type can be a definition of this kind turns out to be none."""
    if syntax in ("c", "cpp"):
        return _in_c(node, kind, text)
    if syntax == "elixir":
        return _in_elixir(node, text) or _test(node, text)
    if kind == "test":
        return _test(node, text)
    if node.type in _UNNAMED:
        return Definition(kind, _UNNAMED[node.type], f"{_UNNAMED[node.type]}()", node.start_byte)
    if node.type == "impl_item":
        return _rust_impl(node, text)
    if not (name := _name_of(node)) or (node.type == "mod_item" and not _field(node, "body")):
        return None
    written = _text(name, text).strip("\"'")
    if kind == "variable":
        value = _field(node, "value", "right")
        if node.type == "assignment_statement":
            value = _field(node.children[-1], "value")
        if value and value.type in _FUNCTION_VALUES:
            return _named("function", written, f"{written}()", name)
        if value and value.type == "class":
            return _named("class", written, f"class {written}", name)
        is_plain = re.fullmatch(r"[\w$#]+", written) and node.type not in ("pair", "field")
        return _named(kind, written, written, name) if is_plain else None
    keyword = _keyword(node, name, kind)
    if keyword == "extension":
        kind = "extension"
    if syntax == "go" and (receiver := _field(node, "receiver")):
        owner = re.findall(r"\w+", _text(receiver, text).partition("[")[0])[-1:]
        label = f"func {_text(receiver, text)} {written}"
        return Definition("method", written, label, name.start_byte, tuple(owner))
    shown = f"{_text(owner_node, text)}." if (owner_node := _field(node, "object")) else ""
    label = f"{keyword} {shown}{written}" if keyword else f"{written}()"
    return _named(kind, written, label, name)


def _field(node: Node, *names: str) -> Node | None:
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None


def _text(node: Node, text: str) -> str:
    end = min(node.end_byte, node.start_byte + _MAX_NAME_CHARS)
    return " ".join(text[node.start_byte : end].split())


def _name_of(node: Node) -> Node | None:
    if name := _field(node, *_NAME_FIELDS):
        return name
    name = next((child for child in node.children if child.type in _NAME_TYPES), None)
    # These also hold the variable's type or value.
    is_wider = name and name.type in ("variable_declaration", "property_element")
    return name.child(0) if name and is_wider else name


def _keyword(node: Node, name: Node, kind: SectionKind) -> str:
    if node.type in ("type_spec", "type_alias") and _field(node, "name"):
        return "type"  # Go has it on the node above
    before = [child.type for child in node.children if child.end_byte <= name.start_byte]
    words = [word for word in before if word in _KEYWORDS and word not in ("static", "const")]
    return words[-1] if words else "class" if kind == "class" else ""


def _named(kind: SectionKind, written: str, label: str, place: Node) -> Definition | None:
    """Split a name such as `Session.prototype.send` into its owners and its last part."""
    plain = written if "operator" in written else re.sub(r"<.*>", "", written)
    parts = [part for part in _QUALIFIER.split(plain) if part not in ("", "prototype")]
    if not parts:
        return None
    return Definition(kind, parts[-1].lstrip("$"), label, place.start_byte, tuple(parts[:-1]))


def _test(node: Node, text: str) -> Definition | None:
    if not (call := _TEST.match(text, node.start_byte, node.end_byte)):
        return None
    return Definition("test", call[3], f'{call[1]} "{call[3]}"', node.start_byte)


def _rust_impl(node: Node, text: str) -> Definition | None:
    if not (target := _field(node, "type")):
        return None
    written = _text(target, text)
    trait = f"{_text(found, text)} for " if (found := _field(node, "trait")) else ""
    name = (re.findall(r"\w+", written.partition("<")[0]) or [written])[-1]
    return Definition("extension", name, f"impl {trait}{written}", target.start_byte)


def _in_elixir(node: Node, text: str) -> Definition | None:
    keyword = _text(target, text) if (target := _field(node, "target")) else ""
    if keyword not in _ELIXIR or not (arguments := node.child(1)):
        return None
    if not (name := re.match(r"\(?([\w.?!]+)", _text(arguments, text))):
        return None
    return _named(_ELIXIR[keyword], name[1], f"{keyword} {name[1]}", arguments)


def _in_c(node: Node, kind: SectionKind, text: str) -> Definition | None:
    if name := _field(node, "name"):
        is_named_by_typedef = node.parent and node.parent.type == "type_definition"
        if node.type in _C_TYPES and (not _field(node, "body") or is_named_by_typedef):
            return None
        written = _text(name, text)
        keyword = "#define" if kind == "macro" else _keyword(node, name, kind)
        return _named(kind, written, f"{keyword} {written}", name)
    name, parameters = _field(node, "declarator"), None
    while name and name.type.endswith("declarator"):
        if name.type == "function_declarator":
            parameters = _field(name, "parameters")
        elif name.type == "parenthesized_declarator" and kind == "variable":
            parameters = None  # a pointer to a function
        name = _field(name, "declarator") or next(reversed(name.named_children), None)
    if not name or (written := _text(name, text).partition(" (")[0]) in _C_STATEMENTS:
        return None
    if node.type == "type_definition":
        return _named(kind, written, f"typedef {written}", name)
    if name.type == "operator_cast":
        return _named(kind, written.partition("(")[0], written, name)
    if kind == "variable" and not parameters:
        return _named(kind, written, written, name) if node.type == "declaration" else None
    if written.isupper() and not _field(node, "type") and parameters:
        # A macro that writes a function's head, as TEST(parser, reads_numbers), holds its name.
        written += _text(parameters, text)
        name_given = (re.findall(r"\w+", written))[-1]
        return (
            Definition(kind, name_given, written, name.start_byte) if kind != "variable" else None
        )
    if not parameters and name.parent and name.parent.type == "parenthesized_declarator":
        macro = _text(found, text) if (found := _field(node, "type")) else ""
        return Definition(kind, written, f"{macro}({written})", name.start_byte)
    if not parameters:
        return None
    return _named("declaration" if kind == "variable" else kind, written, f"{written}()", name)
