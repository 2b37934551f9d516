"""What a file is for, judged by the conventions that projects share.

Ranking uses it to put source before tests, and what a program wrote last. It never hides a file.
"""

import re
from enum import IntEnum
from functools import lru_cache

from greplore.text.lazy_regex import lazy_regex

# How much of a file's start `kind_of_file` needs.
HEAD_CHARS = 2048


class FileKind(IntEnum):
    """What a file is for. The index stores these numbers, so they must not change."""

    PROSE = 0  # documentation, notes, books, and whatever is none of the others
    SOURCE = 1
    DATA = 2  # settings, tables, logs, styles and build files
    TEST = 3  # with fixtures and benchmarks
    EXAMPLE = 4
    CHANGELOG = 5
    GENERATED = 6  # with lock files, minified and vendored files, and drawings


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SOURCE_EXTENSIONS = _words(
    "ada adb asm astro bash bat c cc cjs clj cljc cljs cpp cr cs cts cu cuh cxx d dart el elm erl "
    "ex exs f90 fish fs go groovy h hh hpp hrl hs hxx inl java jl js jsx kt kts lisp lua m mjs ml "
    "mli mm mts nim php pl pm proto ps1 pxd py pyi pyx r rb rkt rs scala scm sh sol sql svelte "
    "swift tcl ts tsx v vb vim vue zig zsh"
)
_DATA_EXTENSIONS = _words(
    "bazel bzl cfg cmake conf csproj css csv env gemspec gradle hcl ini json json5 jsonc jsonl "
    "less log mk mod ndjson plist po podspec pot properties props rockspec sass scss sln targets "
    "tf toml tsv xcconfig xml yaml yml"
)
_DATA_NAMES = _words("cmakelists.txt dockerfile gemfile justfile makefile rakefile")
_GENERATED_EXTENSIONS = _words("lock lockb map pbxproj resolved snap sum svg xcscheme")
_GENERATED_NAME = lazy_regex(
    r"[.-](?:lock|shrinkwrap)\.(?:json|ya?ml|hcl)$|[.-](?:min|bundle)\.(?:[cm]?js|css)$"
    r"|\.(?:pb|g|gen|generated|designer|freezed)\.\w+$|_(?:pb2(?:_grpc)?|generated)\.\w+$"
)
# These hold nothing that the project wrote, whatever the type of file.
_INSTALLED_FOLDERS = _words("node_modules bower_components site-packages __snapshots__")
_FIXTURE_FOLDERS = _words("testdata __fixtures__ __tests__")
# The folders below say nothing of prose: `vendor/contract.pdf` and `tests/blood.md` are documents.
_VENDORED_FOLDERS = _words("vendor vendored _vendor third_party third-party thirdparty 3rdparty")
_BUILT_FOLDERS = _words("dist generated __generated__")
_TEST_FOLDER = lazy_regex(
    r"(?:^|[._-])(?:tests?|benchmarks?)(?:$|[._-])"
    r"|^(?:specs?|e2e|bench|benches|fixtures|fuzz|__mocks__|(?:unit|android|ui)tests?)$"
)
_EXAMPLE_FOLDER = lazy_regex(
    r"(?:^|[ ._-])(?:examples?|samples?|demos?)$|^(?:docs?|docs_src|website|tutorials?|playground)$"
)
# Java and its kin name folders after a domain, so `com/example` is a package.
_PACKAGE_FOLDERS = lazy_regex(r"(?:^|/)(?:com|org|net)/example(?=/|$)")
_TEST_NAME = lazy_regex(
    r"^(?:tests?[_-]|conftest\.|tests\.)|[._-](?:tests?|spec|bench|benchmark|unittest|test-d)\.\w+$"
    r"|[a-z0-9](?:Tests?|TestCase)\.\w+$"
)
_CHANGELOG_NAME = lazy_regex(r"change[_ -]?log|release[_ -]?notes")
_MAYBE_CHANGELOG_NAMES = _words("changes history news releases")
_VERSION_LINE = lazy_regex(r"^[#=*\[ ]*(?:[A-Za-z]+ ){0,2}\[?v?\d+\.\d+", re.MULTILINE)
_GENERATED_NOTICE = lazy_regex(
    r"^\W*(?:@generated\b|<auto-?generated|(?:code |this (?:\w+ ){1,2}(?:is |was |has been ))?"
    r"(?:auto-?|automatically )generated (?:by|from|file|code|with)\b"
    r"|[^\n]{0,80}generated\b[^\n]{0,120}do not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
_NOTICE_CHARS = 600
# No one writes a script or a style sheet in lines this long.
_MINIFIED_LINE_CHARS = 1000


def kind_of_file(path: str, head: str = "") -> FileKind:
    """`path` is relative, with `/`. `head` is the start of the text, up to HEAD_CHARS."""
    folder, _, name = path.rpartition("/")
    lowered = name.lower()
    stem, dot, extension = lowered.rpartition(".")
    if not dot:
        stem, extension = lowered, ""
    for_any_file, for_code = _kinds_of_folder(folder.lower())
    if for_any_file is not None:
        return for_any_file
    if extension in _GENERATED_EXTENSIONS:
        return FileKind.GENERATED
    is_source = extension in _SOURCE_EXTENSIONS or (not extension and head.startswith("#!"))
    if not is_source and extension not in _DATA_EXTENSIONS and lowered not in _DATA_NAMES:
        return FileKind.CHANGELOG if _is_changelog(stem, head) else FileKind.PROSE
    if _GENERATED_NAME.search(lowered) or _was_generated(extension, head):
        return FileKind.GENERATED
    if for_code is not None:
        return for_code
    if not is_source:
        return FileKind.DATA
    return FileKind.TEST if _TEST_NAME.search(name) else FileKind.SOURCE


@lru_cache(maxsize=1024)
def _kinds_of_folder(folder: str) -> tuple[FileKind | None, FileKind | None]:
    """The kind that a folder gives to every file, and the kind that it gives to code and data."""
    names = _PACKAGE_FOLDERS.sub("", folder).split("/")
    if not _INSTALLED_FOLDERS.isdisjoint(names):
        return FileKind.GENERATED, None
    if not _FIXTURE_FOLDERS.isdisjoint(names):
        return FileKind.TEST, None
    if not _VENDORED_FOLDERS.isdisjoint(names) or not _BUILT_FOLDERS.isdisjoint(names):
        return None, FileKind.GENERATED
    if any(map(_TEST_FOLDER.search, names)):
        return None, FileKind.TEST
    return None, FileKind.EXAMPLE if any(map(_EXAMPLE_FOLDER.search, names)) else None


def _is_changelog(stem: str, head: str) -> bool:
    """`history.md` may be an essay, so such a name also needs a line that starts with a version."""
    if _CHANGELOG_NAME.match(stem):
        return True
    return stem in _MAYBE_CHANGELOG_NAMES and bool(_VERSION_LINE.search(head))


def _was_generated(extension: str, head: str) -> bool:
    is_for_browsers = extension in ("js", "mjs", "cjs", "css")
    if is_for_browsers and max(map(len, head.split("\n"))) > _MINIFIED_LINE_CHARS:
        return True
    opening = head[:_NOTICE_CHARS]
    return "generated" in opening.lower() and bool(_GENERATED_NOTICE.search(opening))
