"""Confine a corpus to a collection, and name its collections without waiting for its files."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from greplore.backend import View
from greplore.corpus import Corpus
from greplore.sources.store import COMPANION_FOLDER, GLOSSARY_NAME

# A corpus that has been read answers well within this. After it, the bare listing will do,
_READING_SECONDS = 0.25
# and after this, as with a slow remote store, the collections go unnamed.
_LISTING_SECONDS = 1.5


def confined(corpus: Corpus, collection: str | None) -> Corpus:
    if not collection or collection == ".":
        return corpus

    def narrow(view: View) -> View:
        folders = view.folders_named(collection)
        # The glossaries above a collection serve its searches too.
        above = [names[:n] for f in folders for names in [f.split("/")] for n in range(len(names))]
        return view.within([*folders, *("/".join([*names, GLOSSARY_NAME]) for names in above)])

    return corpus._narrowed(
        lambda view: view.remembered(("only", collection), lambda: narrow(view))
    )


class CollectionNames:
    """Asking also sets the files being read, in the background."""

    def __init__(self, corpus: Corpus, collection: str | None) -> None:
        self._corpus = corpus
        self._collection = collection if collection != "." else None
        self._confined = confined(corpus, collection)
        self._lock = threading.Lock()
        self._reading: Future[list[str]] | None = None

    def start(self) -> None:
        if not self._collection:
            self._read()
        elif self.now() == []:
            self._confined._view()  # raises, with the real names

    def now(self) -> list[str] | None:
        """None if they are not known yet. Raises what opening the corpus raises."""
        give_up = time.monotonic() + _LISTING_SECONDS
        if earlier := self._reading:  # it began before now, so its answer may be out of date
            wait([earlier], _READING_SECONDS)
        reading = self._read()
        while not wait([reading], _READING_SECONDS).done:
            if (paths := self._corpus._listed_paths()) is not None:
                return self._folders_of(paths)
            if time.monotonic() > give_up:
                return None
        return reading.result()

    def _read(self) -> Future[list[str]]:
        with self._lock:
            if self._reading is None or self._reading.done():
                self._reading = _in_background(self._confined.collections)
            return self._reading

    def _folders_of(self, paths: list[str]) -> list[str]:
        wanted = (self._collection or "").replace("\\", "/").removeprefix("./").strip("/")
        found: set[str] = set()
        for folder in {f"/{path}".rpartition("/")[0] + "/" for path in paths}:
            if not wanted or f"/{wanted}/" in folder:
                names = folder.partition(f"/{COMPANION_FOLDER}/")[0].strip("/").split("/")
                found.update("/".join(names[: depth + 1]) for depth in range(len(names)))
        return sorted(found - {""})


def _in_background(work: Callable[[], list[str]]) -> Future[list[str]]:
    """In a daemon thread, which unlike a pool's does not keep the process from ending."""
    future: Future[list[str]] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
