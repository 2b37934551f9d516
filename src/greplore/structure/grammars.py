"""Which nodes of each language's tree-sitter grammar are definitions.

These are tables and not tree-sitter queries, since compiling a query for C++ or Swift takes longer
than a whole search.
"""

from typing import NamedTuple

from greplore.structure.sections import SectionKind


class Grammar(NamedTuple):
    """How to load a language's grammar, and read the definitions off its trees."""

    module: str
    kinds: dict[str, SectionKind]  # by the type of a node
    nests: bool = False  # it is usual to define functions inside functions
    loader: str = "language"


def _kinds(**types: str) -> dict[str, SectionKind]:
    named: dict[str, SectionKind] = {
        "classes": "class",
        "extensions": "extension",
        "modules": "module",
        "functions": "function",
        "declarations": "declaration",
        "macros": "macro",
        "tests": "test",
        "variables": "variable",
    }
    return {node: named[kind] for kind, nodes in types.items() for node in nodes.split()}


_C = _kinds(
    classes="struct_specifier union_specifier enum_specifier class_specifier type_definition "
    "alias_declaration concept_definition",
    modules="namespace_definition",
    functions="function_definition",
    macros="preproc_def preproc_function_def",
    variables="declaration field_declaration",
)
_JAVASCRIPT = _kinds(
    classes="class_declaration abstract_class_declaration interface_declaration enum_declaration "
    "type_alias_declaration",
    modules="internal_module module",
    functions="function_declaration generator_function_declaration method_definition "
    "function_expression",
    tests="call_expression",
    declarations="function_signature method_signature abstract_method_signature",
    variables="variable_declarator assignment_expression pair field_definition "
    "public_field_definition",
)
_JAVA = _kinds(
    classes="class_declaration interface_declaration enum_declaration record_declaration "
    "annotation_type_declaration struct_declaration delegate_declaration trait_declaration",
    functions="method_declaration constructor_declaration compact_constructor_declaration "
    "destructor_declaration operator_declaration indexer_declaration function_definition "
    "local_function_statement",
    variables="variable_declarator property_declaration const_element",
)

GRAMMARS = {
    "bash": Grammar("tree_sitter_bash", _kinds(functions="function_definition")),
    "c": Grammar("tree_sitter_c", _C),
    "cpp": Grammar("tree_sitter_cpp", _C),
    "c_sharp": Grammar("tree_sitter_c_sharp", _JAVA),
    "elixir": Grammar("tree_sitter_elixir", _kinds(functions="call")),
    "go": Grammar(
        "tree_sitter_go",
        _kinds(
            classes="type_spec type_alias",
            functions="function_declaration method_declaration",
            declarations="method_elem",
            variables="const_spec var_spec",
        ),
    ),
    "java": Grammar("tree_sitter_java", _JAVA),
    "javascript": Grammar("tree_sitter_javascript", _JAVASCRIPT, nests=True),
    "kotlin": Grammar(
        "tree_sitter_kotlin",
        _kinds(
            classes="class_declaration object_declaration type_alias",
            functions="function_declaration secondary_constructor",
            variables="property_declaration",
        ),
    ),
    "lua": Grammar(
        "tree_sitter_lua",
        _kinds(
            functions="function_declaration",
            tests="function_call",
            variables="assignment_statement field",
        ),
        nests=True,
    ),
    "php": Grammar("tree_sitter_php", _JAVA, loader="language_php"),
    "python": Grammar(
        "tree_sitter_python",
        _kinds(
            classes="class_definition type_alias_statement",
            functions="function_definition",
            variables="assignment",
        ),
        nests=True,
    ),
    "ruby": Grammar(
        "tree_sitter_ruby",
        _kinds(
            classes="class",
            modules="module",
            functions="method singleton_method",
            tests="call",
            variables="assignment",
        ),
    ),
    "rust": Grammar(
        "tree_sitter_rust",
        _kinds(
            classes="struct_item enum_item union_item trait_item type_item",
            extensions="impl_item",
            modules="mod_item",
            functions="function_item",
            declarations="function_signature_item",
            macros="macro_definition",
            variables="const_item static_item",
        ),
    ),
    "scala": Grammar(
        "tree_sitter_scala",
        _kinds(
            classes="class_definition object_definition trait_definition enum_definition "
            "type_definition package_object",
            functions="function_definition",
            declarations="function_declaration",
            variables="val_definition var_definition given_definition",
        ),
    ),
    "swift": Grammar(
        "tree_sitter_swift",
        _kinds(
            classes="class_declaration protocol_declaration typealias_declaration",
            functions="function_declaration init_declaration deinit_declaration "
            "subscript_declaration",
            declarations="protocol_function_declaration",
            variables="property_declaration",
        ),
    ),
    "typescript": Grammar("tree_sitter_typescript", _JAVASCRIPT, True, "language_typescript"),
    "tsx": Grammar("tree_sitter_typescript", _JAVASCRIPT, True, "language_tsx"),
}
