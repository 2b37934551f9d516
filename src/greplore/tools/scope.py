"""Confine a corpus to collections, and name its collections without waiting for its files."""

import os
import threading
import time
import weakref
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple

from greplore.backend import View
from greplore.backend.scope import CollectionArgument, collection_names, is_named
from greplore.corpus import Corpus
from greplore.deadline import cancelled_by
from greplore.errors import NotFoundError
from greplore.sources.store import COMPANION_FOLDER, GLOSSARY_NAME

# A corpus that has been read answers well within this. After it, the bare listing will do,
_READING_SECONDS = 0.25
# and after this, as with a slow remote store, the collections go unnamed.
_LISTING_SECONDS = 1.5
# How long a fork waits for a reading to stop.
_STOPPING_SECONDS = 5


def confined(corpus: Corpus, collection: CollectionArgument, *, explain: bool = False) -> Corpus:
    """The corpus within some collections.

    While none of them holds a file, a query raises an error that names no other folder, since it
    may reach someone who must not know of them. With `explain`, a collection that was never
    found gets the error that lists the choices.
    """
    if not (names := collection_names(collection)):
        return corpus
    was_found = False

    def narrow(view: View) -> View:
        nonlocal was_found
        folders: list[str] = []
        for name in names:
            try:
                folders += view.folders_named(name)
            except NotFoundError:
                if explain and not was_found:
                    raise
        if not folders:
            listed = " or ".join(f'"{name}"' for name in names)
            raise NotFoundError(
                f"No collection {listed} with a file in it. Add one, and try again."
            )
        was_found = True
        return with_glossaries(view, folders)

    return corpus._narrowed(lambda view: view.remembered(("only", names), lambda: narrow(view)))


def with_glossaries(view: View, folders: Sequence[str]) -> View:
    """Only these folders, and the glossaries above them, which serve their searches too."""
    above = [names[:n] for f in folders for names in [f.split("/")] for n in range(len(names))]
    return view.within([*folders, *("/".join([*names, GLOSSARY_NAME]) for names in above)])


class _Reading(NamedTuple):
    collections: Future[list[str]]
    cancel: threading.Event


class CollectionNames:
    """The collections of a confined corpus. Asking also starts its files being read."""

    def __init__(self, corpus: Corpus, collection: CollectionArgument) -> None:
        self._corpus = corpus
        self._names = collection_names(collection)
        self._confined = confined(corpus, collection)
        self._lock = threading.Lock()
        self._reading: _Reading | None = None
        _ALL.add(self)

    def start(self) -> dict[str, list[str]]:
        """The folders that each name takes in, if they are known soon. Raises if one has none."""
        if not self._names:
            self._read()
            return {}
        try:
            known = self.now()
        except NotFoundError:
            known = []
        if known is None:
            return {}
        found = {name: [each for each in known if is_named(each, name)] for name in self._names}
        for name in (name for name, folders in found.items() if not folders):
            found[name] = self._corpus._view().folders_named(name)  # raises, with the real names
        return found

    def now(self) -> list[str] | None:
        """None if they are not known yet. Raises what opening the corpus raises."""
        give_up = time.monotonic() + _LISTING_SECONDS
        if earlier := self._reading:  # it began before now, so its answer may be out of date
            wait([earlier.collections], _READING_SECONDS)
        reading = self._read().collections
        while not wait([reading], _READING_SECONDS).done:
            if (paths := self._corpus._listed_paths()) is not None:
                return self._folders_of(paths)
            if time.monotonic() > give_up:
                return None
        return reading.result()

    def stop_reading(self) -> None:
        if reading := self._reading:
            reading.cancel.set()
            wait([reading.collections], _STOPPING_SECONDS)

    def forget_threads(self) -> None:
        """For a forked child, which has none of its parent's threads."""
        self._lock, self._reading = threading.Lock(), None

    def _read(self) -> _Reading:
        """In a daemon thread, which unlike a pool's does not keep the process from ending."""

        def run(reading: _Reading) -> None:
            try:
                with cancelled_by(reading.cancel):
                    reading.collections.set_result(self._confined.collections())
            except BaseException as error:
                reading.collections.set_exception(error)

        with self._lock:
            if self._reading is None or self._reading.collections.done():
                self._reading = _Reading(Future(), threading.Event())
                threading.Thread(target=run, args=(self._reading,), daemon=True).start()
            return self._reading

    def _folders_of(self, paths: list[str]) -> list[str]:
        found: set[str] = set()
        for folder in {f"/{path}".rpartition("/")[0] + "/" for path in paths}:
            parts = folder.partition(f"/{COMPANION_FOLDER}/")[0].strip("/").split("/")
            chain = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
            if not self._names or any(is_named(f, name) for f in chain for name in self._names):
                found.update(chain)
        return sorted(found - {""})


_ALL: "weakref.WeakSet[CollectionNames]" = weakref.WeakSet()


def _before_fork() -> None:
    """A child would inherit whatever locks a reading holds, such as that of an import."""
    for each in list(_ALL):
        each.stop_reading()


def _after_fork() -> None:
    for each in list(_ALL):
        each.forget_threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
