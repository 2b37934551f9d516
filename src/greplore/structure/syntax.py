"""Tell a file's syntax from its name."""

import re
from functools import lru_cache

_SUFFIXES = {
    "markdown": "md markdown mdown mkd mdc qmd rmd",
    "mdx": "mdx",
    "rst": "rst rest",
    "asciidoc": "adoc asciidoc",
    "subtitles": "srt vtt sbv",
    "xml": "xml xsd xsl xslt rss atom svg plist xlf xliff resx dita tei opml csproj",
    "csv": "csv tsv",
    "bash": "sh bash zsh ksh",
    "c": "c",
    "cpp": "h cc cpp cxx hh hpp hxx ino cu",
    "c_sharp": "cs",
    "elixir": "ex exs",
    "go": "go",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec ru rakefile gemfile",
    "rust": "rs",
    "scala": "scala sbt",
    "swift": "swift",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    # Other code and settings, named for how their comments begin.
    "hash": """awk bashrc bazel bzl cfg cmake codeowners conf containerfile dockerfile dockerignore
        editorconfig env gitattributes gitignore graphql hcl jl justfile makefile mk nim nix
        npmignore pl pm po properties ps1 pxd pyx r service tcl tf toml yaml yml zshrc""",
    "slash": "css dart gradle groovy jsonc less mm proto scss sol svelte vue zig",
    "dash": "elm hs sql",
    "semicolon": "asm clj cljs el ini lisp scm",
    "percent": "erl hrl",
    "data": "json jsonl log",
}
_SYNTAX_OF = {suffix: name for name, listed in _SUFFIXES.items() for suffix in listed.split()}
# The languages that have a grammar.
LANGUAGES = frozenset(
    """bash c cpp c_sharp elixir go java javascript kotlin lua php python ruby rust scala swift
    typescript tsx""".split()  # noqa: SIM905
)
_PROSE = frozenset({"text", "markdown", "mdx", "rst", "asciidoc", "subtitles", "xml"})


@lru_cache(maxsize=1024)
def syntax_of(path: str) -> str:
    """The name of a file's language or markup, such as "python" or "rst", or else "text"."""
    name = path.rpartition("/")[2].lower()
    # Sphinx publishes its sources as page.rst.txt, and a compressed file is read unpacked.
    stem, _, suffix = name.rpartition(".")
    if suffix in ("gz", "bz2", "xz") or name.endswith(".rst.txt"):
        suffix = stem.rpartition(".")[2]
    if suffix == "txt" and stem.startswith(("cmakelists", "requirements", "robots")):
        return "hash"
    return _SYNTAX_OF.get(suffix, "text")


def is_prose(syntax: str) -> bool:
    """Whether it is for documents, and not for code, settings or data."""
    return syntax in _PROSE


def as_ascii(text: str) -> str:
    """The text with a letter for each other character, so that a parser's bytes are its offsets."""
    if text.isascii():
        return text
    return re.sub(r"[^\0-\x7f]+", lambda run: "x" * len(run[0]), text.replace("\ufeff", " "))
