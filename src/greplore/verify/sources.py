"""The files that one answer is checked against."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from greplore.backend import Document, Forms, View
from greplore.backend.scope import collection_names
from greplore.deadline import Deadline
from greplore.text.lines import with_lf
from greplore.verify.citations import Citation, files_named, resolve_path
from greplore.verify.places import Place, Places
from greplore.verify.roots import generated_roots
from greplore.verify.wording import Wording

OUT_OF_TIME = "The time ran out before it was checked."
# A figure or inline code may be this many lines from those that are cited.
NEARBY_LINES = 2
_UNSPACED_LEAD = re.compile("[据據见見在于於自照按从從是的了看考]|文件|文档")


class Sources:
    """Three views, each inside the last: `everything`, the files that are `evidence`, and `scope`.

    `scope` is the evidence in the collection that was named. `warnings` collects what was left
    undone.
    """

    def __init__(
        self,
        view: View,
        *,
        collection: str | Sequence[str] | None = None,
        answer: str = "",
        exclude: Iterable[str | os.PathLike[str]] = (),
        deadline: Deadline | None = None,
    ) -> None:
        excluded = [path for file in exclude for path in _paths_of(view, file)]
        self.generated = tuple(generated_roots(view))
        if self.generated:
            excluded += [path for path in view.paths if path.startswith(self.generated)]
        self.everything = view
        self.evidence = view.with_roles("source").without(excluded)
        self.scope = view.in_collection(collection).with_roles("source").without(excluded)
        self.collection = '" or "'.join(collection_names(collection))
        self.deadline = deadline or Deadline()
        self.warnings: list[str] = []
        self._answer = with_lf(answer).strip("\ufeff \t\n")
        self._counts: dict[str, bool] = {}
        self._named: dict[tuple[str, str], list[str]] = {}

    def named(self, citation: Citation) -> list[str]:
        """The files that a citation may name. One in scope comes before all others."""
        if (key := (citation.path, citation.lead)) not in self._named:
            # A name with spaces in it begins among the words before the citation.
            starts = [word.start() for word in re.finditer(r"[^\s(（\[*]+", citation.lead)]
            names = [*(citation.lead[at:] + citation.path for at in starts[-6:]), citation.path]
            # Chinese sets no space between "according to" and the name.
            leads = _UNSPACED_LEAD.finditer(citation.path.partition("/")[0])
            names += [citation.path[lead.end() :] for lead in leads]
            paths = next(filter(None, (resolve_path(self.everything, n) for n in names)), [])
            in_scope = [path for path in paths if path in self.scope]
            self._named[key] = in_scope if len(in_scope) == 1 else paths
        return self._named[key]

    def file_of(self, citation: Citation) -> str | None:
        """The source in scope that a citation names. A path that could name several cites none."""
        paths = self.named(citation)
        return paths[0] if len(paths) == 1 and paths[0] in self.scope else None

    def path_fault(self, citation: Citation) -> str | None:
        """Why a citation names no source."""
        paths = self.named(citation)
        if len(paths) != 1:
            problem = "names several files" if paths else "is not a file of the corpus"
            return f'"{citation.path}" {problem}.'
        return None if paths[0] in self.evidence else f'"{paths[0]}" is not a source.'

    def places_with(
        self, words: Iterable[str], *, view: View | None = None, beside: Forms | None = None
    ) -> Iterator[Place]:
        """The places where some words, and any term `beside` them, stand close in any order.

        `view` is a part of the scope to keep to.
        """
        wording = Wording(", ".join(words))
        places = Places(self.scope if view is None else view, wording, self.deadline)
        return (each for each in places.holding_all(beside=beside) if self.is_source(each.document))

    def is_source(self, document: Document) -> bool:
        """Whether a file counts as evidence. A saved copy of the answer does not."""
        if document.path not in self._counts:
            is_answer = (
                len(self._answer) <= document.body.length <= 2 * len(self._answer) + 8
                and with_lf(document.body.text()).strip(" \t\n") == self._answer
            )
            self._counts[document.path] = not is_answer
        return self._counts[document.path]


def _paths_of(view: View, file: str | os.PathLike[str]) -> Iterator[str]:
    for path in files_named(view, os.path.basename(file)):
        with suppress(OSError):
            if os.path.samefile(view.document(path).location or "", file):
                yield path
