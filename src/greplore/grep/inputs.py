"""The files behind grep's paths: standard input, a file, a folder or a remote store.

A file that is plain UTF-8 is read as it is, HTML and JSON too. Others give their text.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from io import BufferedIOBase
from typing import NamedTuple, cast

from greplore.backend import StaleViewError, View, summarise_skips
from greplore.corpus import Corpus
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ
from greplore.errors import GreploreError, InputError
from greplore.formats import ReadOptions, Unreadable, extract_all, extractor_signature, may_be_mail
from greplore.grep.reading import CHUNK_BYTES, chunks_of, is_plain_utf8, whole_lines
from greplore.search.regex import Ranges, candidate_ranges
from greplore.sources.roots import is_cluster
from greplore.sources.store import Skip

# Files that are left out on purpose. Any other that the index skips is read if it is plain text.
_LEFT_OUT = ("hidden", "ignored", "a link", "a broken link", "greplore's", "not a regular")
_MAX_RANGES_CHECKED = 50


class Input(NamedTuple):
    """One file to search. Reading its chunks may raise OSError or GreploreError."""

    name: str
    chunks: Iterable[bytes]
    is_in_folder: bool = False


class NameFilter(NamedTuple):
    """grep's --include, --exclude and --exclude-dir. `globs` says of each whether it includes."""

    globs: Sequence[tuple[str, bool]] = ()
    folder_globs: Sequence[str] = ()

    def takes_file(self, *names: str) -> bool:
        """The last glob that matches decides. If none does, a leading --include shuts it out."""
        for glob, includes in reversed(self.globs):
            if any(_fits(name, glob) for name in names):
                return includes
        return not (self.globs and self.globs[0][1])

    def takes_folder(self, *names: str) -> bool:
        return not any(_fits(n, glob.rstrip("/")) for n in names for glob in self.folder_globs)

    def takes_path(self, path: str) -> bool:
        """A path below the folder that is searched. A folder's own ends in a slash."""
        if not (self.globs or self.folder_globs):
            return True
        *folders, name = path.split("/")
        return self.takes_folder(*folders) and (not name or self.takes_file(name))


class Opener(NamedTuple):
    """Turns each path into its files.

    `literals` are groups of texts of which a file worth reading holds one from each group. The
    index rules the other files out, and they come with no chunks. `tell` hears what was skipped.
    """

    literals: Sequence[Sequence[str]]
    ignore_case: bool
    names: NameFilter
    is_recursive: bool
    hidden: bool
    no_ignore: bool
    no_cache: bool
    ocr: bool | str
    encoding: Mapping[str, str]
    stdin_name: str
    tell: Callable[[str], None]

    def inputs(self, path: str) -> Iterator[Input]:
        """The empty path is the current folder, whose files get no ./ before their names."""
        parts = path.rstrip("/").split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        if path == "-":
            stream = cast(BufferedIOBase, sys.stdin.buffer)
            yield Input(self.stdin_name, chunks_of(stream, self._options.encoding_for("-")))
        elif "://" in path or os.path.isdir(path or "."):
            if not path or self.names.takes_folder(*endings):
                yield from self._of_store(path)
        elif not os.path.exists(path):
            os.stat(path)  # raises, with the cause
        elif self.names.takes_file(*endings):
            yield Input(path, self._of_file(path))

    @property
    def _options(self) -> ReadOptions:
        return ReadOptions.of(self.ocr, self.encoding)

    def _of_file(self, place: str) -> Iterator[bytes]:
        options = self._options
        if not (os.path.isfile(place) and _needs_extraction(place, options)):
            with open(place, "rb") as file:
                yield from chunks_of(file, options.encoding_for(os.path.basename(place)))
            return
        [(_, result)] = extract_all([(os.path.basename(place), os.path.realpath(place))], options)
        if isinstance(result, Unreadable):
            raise InputError(result.reason)
        if result.omission:
            self.tell(f"{place}: not read: {result.omission}")
        yield from whole_lines([(result.markup or result.text).encode("utf-8", "replace")])

    def _of_store(self, root: str) -> Iterator[Input]:
        is_remote = "://" in root
        if not (self.is_recursive or is_remote):
            yield Input(root, _failing("Is a directory"))
            return
        corpus = Corpus(
            root or ".",
            hidden=self.hidden,
            no_ignore=self.no_ignore,
            no_cache=self.no_cache,
            ocr=self.ocr,
            encoding=self.encoding,
        )
        view = corpus._view()
        if is_cluster(root):  # each line of output starts with it
            root = re.sub("://[^/]*@", "://", root, count=1)
        if is_remote and len(view) == 1 and root.endswith(f"/{view.paths[0]}"):
            yield Input(root, _indexed_text(view, view.paths[0]))
        elif is_remote and (reason := _why_skipped(view, root)):
            yield Input(root, _failing(reason.removeprefix(f"{CANNOT_READ}: ")))
        elif self.is_recursive:
            yield from self._of_view(view, root and f"{root.rstrip('/')}/", is_remote)
        else:
            yield Input(root, _failing("Is a directory"))
        for message in [*view._backend_warnings(), *corpus._backend.notices()]:
            self.tell(message)

    def _of_view(self, view: View, prefix: str, is_remote: bool) -> Iterator[Input]:
        options = self._options
        skips = [skip for skip in view.skipped if self.names.takes_path(skip.path)]
        unindexed = {skip.path: skip for skip in skips if skip.path not in view}
        candidates: dict[str, Ranges] = {path: [] for path in view.paths}
        if self.literals:
            found = candidate_ranges(view, self.literals, deadline := Deadline())
            candidates = candidates if deadline.cut_work_short else found
        left_out: list[Skip] = []
        for path in sorted([*filter(self.names.takes_path, view.paths), *unindexed]):
            place = prefix + path
            chunks: Iterable[bytes] = ()
            if skip := unindexed.get(path):
                if skip.reason.startswith(CANNOT_READ):
                    chunks = _failing(skip.reason.removeprefix(f"{CANNOT_READ}: "))
                elif is_remote or skip.reason.startswith(_LEFT_OUT) or not _is_text(place):
                    left_out.append(skip)
                    continue
                else:
                    chunks = self._of_file(place)
            elif is_remote or extractor_signature(path, options) or _is_mail(view, path):
                if not is_remote and _is_text(place):
                    # For HTML and the like the index holds the text, and here markup counts too.
                    chunks = self._of_file(place)
                elif path in candidates or view.document(path).markup:
                    chunks = _indexed_text(view, path)
            elif path in candidates and not self._lacks_literals(view, path, candidates[path]):
                chunks = self._of_file(place)
            yield Input(place, chunks, is_in_folder=True)
        for skip in skips:
            if skip.path in view:
                self.tell(f"{prefix}{skip.path}: not read: {skip.reason}")
        if left_out:
            names = ", ".join(prefix + skip.path for skip in left_out[:3])
            self.tell(f"skipped {summarise_skips(left_out)}: {names}{', …' * (len(left_out) > 3)}")

    def _lacks_literals(self, view: View, path: str, ranges: Ranges) -> bool:
        """The index ignores case, accents and script, so a look at its places can spare a file."""
        texts = [text for group in self.literals for text in group]
        if self.ignore_case or not 0 < len(ranges) <= _MAX_RANGES_CHECKED:
            return False
        if not all(text.isprintable() and "\ufffd" not in text for text in texts):
            return False
        body = view.document(path).body
        with suppress(StaleViewError), body.kept_open():
            if sum(end - start for start, end in ranges) > body.length // 4:
                return False
            # The ranges are those of one group, and the others may lie outside them.
            found = "".join(
                body.lines_over(start, max(start, end - 1)).text for start, end in ranges
            )
            return not any(text in found for text in texts)
        return False


def _why_skipped(view: View, root: str) -> str | None:
    """The cause, if a root is one file and that was skipped."""
    if len(view) or len(view.skipped) != 1 or not root.endswith(f"/{view.skipped[0].path}"):
        return None
    return view.skipped[0].reason


def _is_mail(view: View, path: str) -> bool:
    return may_be_mail(path) and bool(view.document(path).fields_at(0))


def _needs_extraction(place: str, options: ReadOptions) -> bool:
    return bool(extractor_signature(place, options)) and not _is_text(place)


def _is_text(place: str) -> bool:
    with suppress(OSError):
        return is_plain_utf8(place)
    return False


def _indexed_text(view: View, path: str) -> Iterator[bytes]:
    document = view.document(path)
    text = document.markup or document.body
    starts = range(0, text.length, CHUNK_BYTES)
    pieces = (text.read(start, start + CHUNK_BYTES).text for start in starts)
    yield from whole_lines(piece.encode("utf-8", "replace") for piece in pieces)


def _failing(cause: str) -> Iterator[bytes]:
    yield from ()
    raise GreploreError(cause)


def _fits(name: str, glob: str) -> bool:
    """Python spells a class's negation only as [!, and has no backslash escape."""
    glob = re.sub(r"\\(.)|\[\^", lambda found: f"[{found[1]}]" if found[1] else "[!", glob)
    return fnmatchcase(name, glob)
