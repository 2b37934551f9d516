"""The sources that were chosen for compiling, as they are now."""

import os
import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from greplore.backend import Document, View, summarise_skips
from greplore.companions.links import siblings_by_folder
from greplore.companions.names import Siblings, stem_of
from greplore.companions.quotations import SourceText
from greplore.compile.checkpoint import Checkpoint
from greplore.compile.folders import CompanionFolder, folder_of
from greplore.compile.survey import Standing, inspect
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.sources.store import NOT_A_SOURCE, role_of
from greplore.text.decode import decode
from greplore.verify.roots import generated_roots

# Only a file this short is worth reading to see whether it is blank.
_BLANK_CHARS = 1_000


class Survey(NamedTuple):
    """The state of each source's companions, by its path."""

    standings: dict[str, Standing]
    warnings: list[str]


class SourceSet:
    """The sources that a compiler was asked for, and the folders that hold them."""

    def __init__(self, corpus: Corpus, collections: Sequence[str | Sequence[str] | None]) -> None:
        self._corpus = corpus
        self._collections = collections

    def folder(self, path: str) -> CompanionFolder:
        return self._folders.get("") or self._folders[f"{path.partition('/')[0]}/"]

    def checkpoint(self, path: str) -> Checkpoint:
        return Checkpoint(self.folder(path).identity(path) if self._corpus._use_cache else None)

    def survey(self, languages: Sequence[str]) -> Survey:
        def look(everything: View) -> Survey:
            view, whole = everything.with_roles("source"), everything.unrestricted()
            skips = {skip.path for skip in whole.skipped}

            def read(path: str) -> str:
                """A remote store's listing and cached text spare a request for each companion."""
                folder = self.folder(path)
                places = [path, *(path[: n + 1] for n, char in enumerate(path) if char == "/")]
                if folder.is_one_file or not skips.isdisjoint(places):
                    return decode(folder.read(path))
                return whole.document(path).body.text() if path in whole else ""

            siblings = self._siblings(whole)
            for name in filter(None, self._collections):
                view = view.within(everything.folders_named(name))
            standings = {}
            for path in (document.path for document in view.documents() if _has_text(document)):
                beside = siblings[posixpath.dirname(path)]
                standings[path] = inspect(read, SourceText(view, path), beside, languages)
            skipped = [
                s for s in view.skipped if s.reason != "hidden" and role_of(s.path) == "source"
            ]
            notice = [f"Not compiled: {summarise_skips(skipped)}."] if skipped else []
            return Survey(standings, [*view.warnings, *notice])

        return self._corpus._with_view(look)

    def source(self, path: str) -> SourceText:
        view = self._corpus._view()
        view.document(path)  # says why, if it has gone
        return SourceText(view, path)

    def standing(self, source: SourceText, languages: Sequence[str]) -> Standing:
        """From the store itself, and not from its listing."""
        folder, parent = self.folder(source.path), posixpath.dirname(source.path)
        siblings = self._siblings(source.view.unrestricted().within([parent]))[parent]
        return inspect(lambda path: decode(folder.read(path)), source, siblings, languages)

    def list_again(self, written: Sequence[str]) -> None:
        """A remote store's listing lasts a while, and would not show these files."""
        self._corpus._view(distrust=written[:1])

    def _siblings(self, view: View) -> dict[str, Siblings]:
        return siblings_by_folder([*view.with_roles("source").paths, *self._twins])

    @cached_property
    def _folders(self) -> dict[str, CompanionFolder]:
        view = self._corpus._view()
        if generated_roots(view):
            raise InputError(NOT_A_SOURCE)
        if not all(path.startswith(tuple(view.stores)) for path in view.paths):
            raise InputError(
                "Companions cannot be written to a cluster. Compile its folder, and sync that."
            )
        return {prefix: folder_of(prefix, store) for prefix, store in view.stores.items()}

    @cached_property
    def _twins(self) -> list[str]:
        """Where a root is one file, the other sources beside it that could claim its companions."""
        paths = self._corpus._view().unrestricted().paths
        return [
            prefix + twin
            for prefix, folder in self._folders.items()
            if folder.is_one_file
            for name in (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
            for twin in _twins_of(name, folder)
        ]


def _has_text(document: Document) -> bool:
    return document.body.length > _BLANK_CHARS or bool(document.body.text().strip())


def _twins_of(name: str, folder: CompanionFolder) -> list[str]:
    def keys(name: str) -> set[str]:
        return {name.casefold(), stem_of(name).casefold()}

    if role_of(name) != "source":
        raise InputError(f'"{name}" is not a source. Name a source, or its folder.')
    if os.path.basename(folder.store.locate(name) or name) != name:
        raise InputError(f'"{name}" is a link. Name the file that it leads to.')
    return folder.sources_beside(lambda other: other != name and bool(keys(name) & keys(other)))
