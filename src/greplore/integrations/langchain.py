"""A LangChain retriever. Needs the "langchain" extra."""

from typing import Any

from greplore.corpus import Corpus
from greplore.errors import require
from greplore.integrations.retrieval import id_of, metadata_of, passages_for
from greplore.search.request import DEFAULT_LIMIT

require("langchain_core", "langchain")

from langchain_core.callbacks import CallbackManagerForRetrieverRun  # noqa: E402
from langchain_core.documents import Document  # noqa: E402
from langchain_core.retrievers import BaseRetriever  # noqa: E402
from pydantic import Field  # noqa: E402

__all__ = ["GreploreRetriever"]


class GreploreRetriever(BaseRetriever):
    """Gives a corpus's best passages as documents, with their citations as metadata.

    Args:
        corpus: What to search.
        k: The most passages to give.
        search_kwargs: More arguments for `Corpus.search`, such as `collection` or `budget`.
    """

    corpus: Corpus
    k: int = DEFAULT_LIMIT
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        return [
            Document(
                passage.text,
                id=id_of(passage),
                metadata={"source": passage.path, "score": passage.score, **metadata_of(passage)},
            )
            for passage in passages_for(self.corpus, query, {"limit": self.k, **self.search_kwargs})
        ]
