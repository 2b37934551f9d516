"""Turn texts into unit vectors, with a local ONNX model or an OpenAI-compatible endpoint."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from greplore.errors import InputError
from greplore.models.chat import ModelError
from greplore.models.ollama import ollama_endpoint
from greplore.models.onnx import POOLINGS, OnnxModel
from greplore.models.providers import hosted_endpoint
from greplore.models.transport import Endpoint

# 90 MB, Apache-2.0 and quick on a CPU. It knows English only.
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
# The length that the default model was trained to embed. Later tokens are not read.
MAX_TOKENS = 256
# Within the limits of common hosted and local servers.
TEXTS_PER_REQUEST = 32
CHARACTERS_PER_TEXT = 4_000
TIMEOUT_SECONDS = 60.0

Array = NDArray[Any]
Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """Any object with these two members serves. `name` keys its cached vectors."""

    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text, in order, or a ModelError."""


def load_embedder(spec: str | Embedder | None = None) -> Embedder:
    """The embedder that `spec` or $GREPLORE_EMBEDDER names, with its every reply checked.

    A name is `openai:NAME`, `ollama:NAME`, a folder or a Hugging Face OWNER/MODEL.
    Nothing is downloaded or contacted before the first call.
    """
    if spec is None or spec == "":
        spec = os.environ.get("GREPLORE_EMBEDDER", "").strip() or DEFAULT_EMBEDDER
    if isinstance(spec, _Checked):
        return spec
    if not isinstance(spec, str):
        if not (hasattr(spec, "name") and hasattr(spec, "embed")):
            raise InputError("An embedder is a name, or an object with name and embed.")
        return _Checked(spec)
    provider, _, model = spec.partition(":")
    if provider == "openai" and model:
        endpoint = hosted_endpoint(provider, model, TIMEOUT_SECONDS, retries=2)
        return _Checked(_Served(endpoint, "/embeddings"))
    if provider == "ollama" and model:
        endpoint = ollama_endpoint(model, TIMEOUT_SECONDS, retries=2)
        return _Checked(_Served(endpoint, "/v1/embeddings"))
    return _Checked(_Local(spec))


class _Checked:
    """Gives finite float32 rows of length 1 (or all 0), one for each text, all of one width."""

    def __init__(self, inner: Embedder) -> None:
        self.name = inner.name
        self._inner = inner
        self._dimension = 0

    def embed(self, texts: Sequence[str]) -> Vectors:
        if isinstance(texts, str):
            raise InputError("embed takes a list of texts. Put a single one in a list.")
        if not texts:
            return np.zeros((0, self._dimension), np.float32)
        rows = self._inner.embed(texts)
        vectors: Vectors = np.empty(0, np.float32)
        with suppress(ValueError, TypeError):
            vectors = np.asarray(rows, np.float32)
        if vectors.ndim != 2 or not vectors.shape[1] or not np.isfinite(vectors).all():
            raise ModelError(f"{self.name} did not give finite vectors, all of one dimension.")
        count, dimension = vectors.shape
        if count != len(texts):
            raise ModelError(f"{self.name} gave {count} vectors for {len(texts)} texts.")
        if self._dimension not in (0, dimension):
            raise ModelError(
                f"{self.name} gave vectors of dimension {dimension} after ones of "
                f"{self._dimension}. If the model was replaced, run again."
            )
        self._dimension = dimension
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


class _Local:
    def __init__(self, source: str) -> None:
        self._model = OnnxModel(source, MAX_TOKENS)
        self.name = source
        if self._model.folder is not None:
            # Other weights in the same folder must not meet the old ones' cached vectors.
            with self._model.weights().open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            self.name = f"{self._model.folder.resolve().name}@{digest[:12]}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows: dict[int, Vectors] = {}
        for positions, output, mask in self._model.run(texts):
            if output.ndim == 3:
                output = POOLINGS[self._model.pooling](output, mask)
            rows.update(zip(positions, output, strict=True))
        return np.stack([rows[position] for position in range(len(texts))])


class _Served:
    def __init__(self, endpoint: Endpoint, route: str) -> None:
        self.name, self._endpoint, self._route = endpoint.name, endpoint, route

    def embed(self, texts: Sequence[str]) -> Any:
        rows = []
        for start in range(0, len(texts), TEXTS_PER_REQUEST):
            batch = texts[start : start + TEXTS_PER_REQUEST]
            rows += self._endpoint.call(partial(self._request, batch))
        return rows

    async def _request(self, texts: Sequence[str]) -> list[Any]:
        # OpenAI refuses an empty text.
        inputs = [text[:CHARACTERS_PER_TEXT] or " " for text in texts]
        body = {"model": self.name.partition(":")[2], "input": inputs, "encoding_format": "float"}
        [reply] = [event async for event in self._endpoint.post(self._route, body)]
        rows = {row.get("index", at): row["embedding"] for at, row in enumerate(reply["data"])}
        return [rows[index] for index in range(len(rows))]
