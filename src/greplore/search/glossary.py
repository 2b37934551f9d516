"""`_glossary.txt`: one line for each group of terms that stand for each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from greplore.backend import View
from greplore.backend.scope import CollectionArgument, collection_names
from greplore.sources.store import GLOSSARY_NAME
from greplore.text.fold import fold_letters
from greplore.text.lines import split_lines
from greplore.text.words import is_word_char, stems


class Glossary:
    """Groups of terms that stand for each other in a ranked query."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._others: dict[str, dict[str, None]] = defaultdict(dict)
        for line in (line for text in texts for line in split_lines(text)):
            terms = [" ".join(term.split()) for term in re.split("[=＝]", line) if term.strip()]
            if len(terms) > 1 and not re.match(r"\s*#(\s|#)", line):
                for term in terms:
                    self._others[fold_letters(term)].update(dict.fromkeys(terms))
        self._longest = max(map(len, self._others), default=0)

    @classmethod
    def of(cls, view: View, collection: CollectionArgument = None) -> "Glossary":
        """From the glossaries in a collection and in the folders above it."""

        names = collection_names(collection)

        def read() -> Glossary:
            documents = list(view.with_roles("glossary").documents())
            if documents and names:
                folders = [f"{folder}/" for folder in view.folders_named(collection)]
                homes = [(d, d.path.removesuffix(GLOSSARY_NAME)) for d in documents]
                documents = [
                    document
                    for document, home in homes
                    if any(home.startswith(f) or f.startswith(home) for f in folders)
                ]
            return cls(document.body.text() for document in documents)

        return view.remembered(("glossary", names), read)

    def look_up(self, query: str) -> Iterator[tuple[str, list[str]]]:
        """Each glossary term in the query, folded, with the terms that stand for it."""
        text = " ".join(fold_letters(query).split()) if self._others else ""
        edges = [
            at
            for at in range(len(text) + 1)
            if not (0 < at < len(text) and is_word_char(text[at - 1]) and is_word_char(text[at]))
        ]
        for index, start in enumerate(edges):
            for end in edges[index + 1 : index + self._longest + 3]:
                typed = text[start:end]
                # A plural is the same term.
                term = typed if typed in self._others else self._singular(typed)
                if term:
                    yield typed, [t for t in self._others[term] if fold_letters(t) != term]

    def _singular(self, typed: str) -> str | None:
        for term in (typed.removesuffix("s"), typed.removesuffix("es")):
            if term in self._others and len(set(stems([term, typed], "english"))) == 1:
                return term
        return None
