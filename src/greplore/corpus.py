"""`Corpus`, the library's front door."""

import copy
import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from greplore.backend import Backend, FileChangedError, Progress, StaleViewError, View
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ
from greplore.errors import InputError, require
from greplore.formats import ReadOptions
from greplore.index.cache import erase_cached_corpora as erase_cached_corpora
from greplore.index.cache import erase_cached_file as erase_cached_file
from greplore.index.embedded import EmbeddedBackend
from greplore.search.request import DEFAULT_BUDGET, DEFAULT_LIMIT, DEFAULT_SIMILARITY, Request
from greplore.sources.roots import Root, by_prefix, is_cluster, open_stores
from greplore.sources.rules import Rules

if TYPE_CHECKING:
    from greplore.backend.filters import When, Where
    from greplore.backend.reading import Lines
    from greplore.models.embeddings import Embedder
    from greplore.models.rerank import Reranker
    from greplore.search.result import SearchResult
    from greplore.sources.mapping import GivenPage
    from greplore.urls import BaseUrl
    from greplore.verify import Verification
    from greplore.verify.lint import LintReport

T = TypeVar("T")

# A file that is rewritten during this many attempts in a row is left out, with a warning.
_ATTEMPTS = 3


class Corpus:
    """A folder, a file, a remote store, or several of them by name. Threads may share one.

    Args:
        path: A path, an fsspec URL or file system, a cluster's URL, or a mapping from names to
            several of these. By default $KNOWLEDGE_BASE, or else the current folder.
        cache: Keep what was read on disk, so that the next process need not read it again.
        no_cache: The same as `cache=False`.
        hidden: Also search files and folders whose names start with a dot.
        no_ignore: Also search what a .gitignore or .greploreignore leaves out.
        include: Globs for files to search even if they are hidden or ignored.
        ocr: Read pictures and scanned pages with Tesseract: True, or languages such as "eng+deu".
        encoding: The encoding of plain files, or a mapping from globs to encodings.
            By default it is detected.
        base_url: Gives each citation a `url`: a site's address, a template or a function.
        refresh: For how many seconds a remote store's listing is used again.
        storage_options: Passed to fsspec or to the OpenSearch client, such as credentials.
        progress: Called with the bytes done and the total while files are being read.
        semantic: Also rank by meaning, with the default embedding model.
        embedder: Another embedding model, by its name or as an object. It implies `semantic`.
        reranker: A model that puts the best passages in order, by its name or as an object.
    """

    def __init__(
        self,
        path: Root | Mapping[str, Root] | None = None,
        *,
        cache: bool = True,
        no_cache: bool = False,
        hidden: bool = False,
        no_ignore: bool = False,
        include: str | Sequence[str] = (),
        ocr: bool | str = False,
        encoding: str | Mapping[str, str] | None = None,
        base_url: "BaseUrl | None" = None,
        refresh: float | None = None,
        storage_options: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
        semantic: bool = False,
        embedder: "str | Embedder | None" = None,
        reranker: "str | Reranker | None" = None,
    ) -> None:
        if path is None:
            path = os.environ.get("KNOWLEDGE_BASE") or "."
        rules = Rules(hidden, no_ignore, (include,) if isinstance(include, str) else tuple(include))
        use_cache = cache and not no_cache
        options = ReadOptions.of(ocr, encoding)

        def embedded(roots: Root | Mapping[str, Root]) -> Backend:
            stores = open_stores(roots, rules, use_cache, refresh, storage_options)
            return EmbeddedBackend(stores, cache=use_cache, options=options)

        # Their URLs without any login. A cluster has no store that would name it.
        self._clusters = [
            str(root).rpartition("@")[2] for root in by_prefix(path).values() if is_cluster(root)
        ]
        if self._clusters:
            self._backend = _with_clusters(by_prefix(path), embedded, storage_options)
        else:
            self._backend = embedded(path)
        self._urls = None
        if base_url:
            from greplore.urls import UrlMaker

            self._urls = UrlMaker(base_url)
        self._progress = progress
        self._narrowings: tuple[Callable[[View], View], ...] = ()
        self._use_cache = use_cache
        self._set_models(semantic, embedder, reranker)

    @classmethod
    def from_documents(
        cls, documents: "Mapping[str, GivenPage]", *, base_url: "BaseUrl | None" = None
    ) -> Self:
        """Serve pages as files and folders. Nothing is written to disk.

        Args:
            documents: Each path's text or bytes, or a mapping that holds them as "text" beside
                the page's fields. Changes to it are followed.
            base_url: Links each citation to a site, as for `Corpus`.
        """
        from greplore.sources.mapping import MappingStore

        return cls(MappingStore(documents), base_url=base_url)

    def search(
        self,
        query: str | Sequence[str],
        *,
        mode: str = "auto",
        collection: str | Sequence[str] | None = None,
        glob: str | Sequence[str] | None = None,
        limit: int = DEFAULT_LIMIT,
        budget: int = DEFAULT_BUDGET,
        offset: int = 0,
        context: int | None = None,
        case_sensitive: bool = False,
        similarity: float = DEFAULT_SIMILARITY,
        since: "When | None" = None,
        until: "When | None" = None,
        where: "Where | None" = None,
        files_with_matches: bool = False,
        timeout: float | None = None,
        retrieval: str | None = None,
        explain: bool = False,
    ) -> "SearchResult":
        """Find ranked, cited passages.

        Args:
            query: A question, keywords or a pattern. A list finds any of its phrases.
            mode: "auto" ranks by relevance. "phrase", "regex" and "fuzzy" find every match.
            collection: Search only this folder, or these.
            glob: Search only the files that match, as in ripgrep. `!` leaves files out.
            limit: The most passages.
            budget: The most UTF-8 bytes of all passages together.
            offset: Pass over this many passages, as `next_offset` gives it.
            context: Lines to each side of a match, in place of about a paragraph.
            case_sensitive: Match capitals exactly.
            similarity: For fuzzy mode, how alike a match must be, up to 1.
            since: Only files dated from then on: a date, "2026-03", or "7d" for a week ago.
            until: Only files dated up to then.
            where: Conditions on front matter, such as "rating>=4" or {"category": "chairs"}.
            files_with_matches: List the `files` that match, in place of passages.
            timeout: Seconds after which to return what has been found, marked incomplete.
            retrieval: "lexical", "vector" or "fused". By default fused, if there is an embedder.
            explain: Give each ranked passage the parts of its score, as `explanation`.
        """
        # Imported here, so that `greplore grep` does not wait for the ranker.
        from greplore.pipeline import search_view

        request = Request(
            query=query,
            mode=mode,
            limit=limit,
            budget=budget,
            offset=offset,
            context=context,
            case_sensitive=case_sensitive,
            similarity=similarity,
            files_with_matches=files_with_matches,
            explain=explain,
        )
        deadline = Deadline(timeout)
        if retrieval is not None and not self._hybrid_ranker:
            from greplore.semantic import check_retrieval

            check_retrieval(retrieval, semantic=False)

        def run(view: View) -> "SearchResult":
            result = search_view(
                view,
                request,
                deadline,
                collection=collection,
                glob=glob,
                since=since,
                until=until,
                where=where,
                ranker=self._hybrid_ranker,
                retrieval=retrieval,
            )
            return self._urls.with_urls(view, result) if self._urls else result

        result = self._with_view(run, deadline)
        if notices := self._backend.notices():
            result = replace(result, warnings=[*result.warnings, *notices])
        return result

    def read(
        self,
        path: str,
        *,
        start_line: int = 1,
        end_line: int | None = None,
        markup: bool = False,
        section: str | None = None,
    ) -> "Lines":
        """A file's lines as citations count them.

        Args:
            path: The file, as passages name it.
            start_line: The first line, from 1. With `section`, it picks one of several so named.
            end_line: The last line. By default, the file's last.
            markup: Give HTML and JSON as they are written.
            section: Read this whole section or definition, such as "Install" or "Session.send".
        """
        from greplore.backend.reading import read_lines

        path = posixpath.normpath(path.replace(os.sep, "/"))

        def run(view: View) -> "Lines":
            document = view.document(path)
            lines = read_lines(document, start_line, end_line, markup=markup, section=section)
            return replace(lines, url=self._url_of(view, path, lines.start_line, lines.page))

        return self._with_view(run)

    def verify(
        self,
        answer: str,
        *,
        collection: str | Sequence[str] | None = None,
        cited_only: bool = False,
        exclude: Sequence[str | os.PathLike[str]] = (),
        strict: bool = False,
        fix: bool = False,
        timeout: float | None = None,
    ) -> "Verification":
        """Check an answer's quotations, citations, cited code and figures against the sources.

        Args:
            answer: The text to check, plain or Markdown.
            collection: A folder that what is quoted must be in.
            cited_only: Check only the quotations and figures that carry a citation.
            exclude: Files on this machine that are no source, such as the answer's own.
            strict: Count citations, code and figures towards `verified`. They are always reported.
            fix: Also give the answer mended, as `fixed`.
            timeout: Seconds after which what is left is `unchecked`, and so not verified.
        """
        from greplore.verify import check_answer

        files = [exclude] if isinstance(exclude, str | os.PathLike) else exclude
        deadline = Deadline(timeout)
        result = self._with_view(
            lambda view: check_answer(
                view,
                answer,
                collection=collection,
                cited_only=cited_only,
                exclude=files,
                strict=strict,
                fix=fix,
                deadline=deadline,
            ).with_urls(partial(self._url_of, view)),
            deadline,
        )
        return replace(result, warnings=[*result.warnings, *self._backend.notices()])

    def lint(
        self,
        personas: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        *,
        fix: bool = False,
        collection: str | Sequence[str] | None = None,
    ) -> "LintReport":
        """Find the quoted spans in persona prompts that are not in the sources.

        Args:
            personas: Persona files, or folders that hold them.
            fix: Take the quotation marks off the spans that fail, in the files themselves.
            collection: A folder that what is quoted must be in.
        """
        from greplore.verify.lint import lint, persona_files

        files = persona_files([personas] if isinstance(personas, str | os.PathLike) else personas)
        return lint(files, lambda t: self.verify(t, collection=collection, exclude=files), fix=fix)

    def collections(self) -> list[str]:
        """The folders that `collection` can name."""
        return list(self._view().collections)

    def restrict(self, paths: Iterable[str]) -> Self:
        """A corpus of only these files and folders, which shares this one's cache.

        Args:
            paths: Relative to the root. `*` stands for any part of a name, and `**` for any
                folders. No other character is special.
        """
        places = frozenset(map(_relative, [paths] if isinstance(paths, str) else paths))
        return self._narrowed(lambda view: view.restricted(places))

    def warm(self) -> int:
        """Read the files now instead of at the first search, and give their number."""
        return len(self._view())

    # What follows serves greplore's own layers, and may change in any release.

    def _view(self, deadline: Deadline | None = None, distrust: Sequence[str] = ()) -> View:
        """Every file as it is now, whatever its role."""
        view = self._backend.view(deadline or Deadline(), self._progress, distrust)
        for narrow in self._narrowings:
            view = narrow(view)
        return view

    def _with_view(self, work: Callable[[View], T], deadline: Deadline | None = None) -> T:
        """Run `work`, and again on a fresh view if a file changes under it."""
        changed: list[str] = []
        stale = 0
        while True:
            try:
                view = self._view(deadline, changed[-1:])
                if restless := {p for p in changed if changed.count(p) >= _ATTEMPTS}:
                    view = view.skipping(restless, f"{CANNOT_READ}: it keeps changing")
                return work(view)
            except FileChangedError as error:
                if changed.count(error.path) >= _ATTEMPTS:
                    raise
                changed.append(error.path)
            except StaleViewError:
                if (stale := stale + 1) >= _ATTEMPTS:
                    raise

    def _listed_paths(self) -> list[str] | None:
        """The files found so far, without waiting. None if that is not known yet."""
        return None if self._narrowings else self._backend.listed_paths()

    def _narrowed(self, narrow: Callable[[View], View]) -> Self:
        corpus = copy.copy(self)
        corpus._narrowings = (*self._narrowings, narrow)
        return corpus

    def _with_models(self, embedder: "Embedder | None", reranker: "Reranker | None") -> Self:
        corpus = copy.copy(self)
        corpus._set_models(False, embedder, reranker)
        return corpus

    def _set_models(
        self, semantic: bool, embedder: "str | Embedder | None", reranker: "str | Reranker | None"
    ) -> None:
        self._hybrid_ranker = None
        if semantic or embedder is not None or reranker is not None:
            from greplore.semantic.hybrid import HybridRanker

            self._hybrid_ranker = HybridRanker(
                semantic=semantic,
                embedder=embedder,
                reranker=reranker,
                cache=self._use_cache,
                progress=self._progress,
            )

    def _url_of(self, view: View, path: str, line: int | None, page: int | None) -> str | None:
        if not self._urls or path not in view:
            return None
        return self._urls.url(view.document(path), line or 1, page)


def _with_clusters(
    roots: Mapping[str, Root],
    embedded: Callable[[Mapping[str, Root]], Backend],
    storage_options: Mapping[str, Any] | None,
) -> Backend:
    """For roots by their prefixes, of which some are in a cluster."""
    for module in ("opensearchpy", "pyroaring"):
        require(module, "cluster")
    from greplore.backend.union import UnionBackend
    from greplore.cluster.backend import ClusterBackend

    others = {prefix[:-1]: root for prefix, root in roots.items() if not is_cluster(root)}
    backends = [embedded(others)] if others else []
    # Options that a remote store needs would mean nothing to the cluster's client.
    has_store = any("://" in root for root in others.values() if isinstance(root, str))
    for prefix, root in roots.items():
        if is_cluster(root):
            backends.append(
                ClusterBackend(str(root), prefix, None if has_store else storage_options)
            )
    return UnionBackend(backends) if backends[1:] else backends[0]


def _relative(path: str | os.PathLike[str]) -> str:
    given = os.fspath(path).replace(os.sep, "/")
    clean = posixpath.normpath(given)
    if not given or clean.startswith("/") or clean.partition("/")[0] == "..":
        raise InputError(f'Cannot restrict to "{given}". Give a path relative to the root.')
    return "" if clean == "." else clean
