"""A LlamaIndex retriever. Needs the "llamaindex" extra."""

import asyncio
from collections.abc import Mapping
from typing import Any

from greplore.corpus import Corpus
from greplore.errors import require
from greplore.integrations.retrieval import id_of, metadata_of, passages_for
from greplore.search.request import DEFAULT_LIMIT

require("llama_index.core", "llamaindex")

from llama_index.core.retrievers import BaseRetriever  # noqa: E402
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode  # noqa: E402

__all__ = ["GreploreRetriever"]


class GreploreRetriever(BaseRetriever):
    """Gives a corpus's best passages as nodes, with their citations as metadata.

    Args:
        corpus: What to search.
        similarity_top_k: The most passages to give.
        search_kwargs: More arguments for `Corpus.search`, such as `collection` or `budget`.
    """

    def __init__(
        self,
        corpus: Corpus,
        similarity_top_k: int = DEFAULT_LIMIT,
        search_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self._corpus = corpus
        self._options = {"limit": similarity_top_k, **(search_kwargs or {})}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = []
        for passage in passages_for(self._corpus, query_bundle.query_str, self._options):
            node = TextNode(id_=id_of(passage), text=passage.text, metadata=metadata_of(passage))
            # The citation already tells the model these.
            node.excluded_llm_metadata_keys = ["path", "start_line", "end_line"]
            found.append(NodeWithScore(node=node, score=passage.score))
        return found

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
