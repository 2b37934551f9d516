"""Run a transformer that was exported to ONNX, from a folder or the Hugging Face hub."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greplore.errors import NotFoundError, require
from greplore.models.chat import ModelError, UnavailableError
from greplore.models.transport import redact

WEIGHTS = ("onnx/model.onnx", "model.onnx")
# Batches of about this many tokens stay in the CPU's cache, and beat larger ones.
TOKENS_PER_BATCH = 1_024
# Text past this many characters for each token is cut anyway, so it is not tokenized.
CHARACTERS_PER_TOKEN = 16
# From each token's vector and the attention mask to the text's vector. Its length is set later.
POOLINGS: dict[str, Callable[[Any, Any], Any]] = {
    "mean": lambda tokens, mask: np.einsum("btd,bt->bd", tokens, mask.astype(np.float32)),
    "cls": lambda tokens, mask: tokens[:, 0],
    "max": lambda tokens, mask: np.where(mask[..., None], tokens, -np.inf).max(axis=1),
    "lasttoken": lambda tokens, mask: tokens[np.arange(len(mask)), mask.sum(axis=1) - 1],
}


class OnnxModel:
    """Loaded, and downloaded if need be, at the first call."""

    def __init__(self, source: str, max_tokens: int) -> None:
        self.folder = Path(source).expanduser() if Path(source).expanduser().is_dir() else None
        if self.folder is None and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
            raise NotFoundError(f'"{source}" is not a folder, or a hub name like OWNER/MODEL.')
        self.source = source
        self._max_tokens = max_tokens
        self._runtime = require("onnxruntime", "semantic")
        self._tokenizers = require("tokenizers", "semantic")
        self._loading = Lock()
        self._session: Any = None
        self.pooling = "mean"

    def weights(self) -> Path:
        return self._need(*WEIGHTS)

    def run(
        self, inputs: Sequence[str] | Sequence[tuple[str, str]]
    ) -> Iterator[tuple[list[int], NDArray[np.float32], NDArray[np.int64]]]:
        """Yield each batch's positions in `inputs`, its first output and its attention mask."""
        self._load()
        encodings = self._tokenizer.encode_batch(
            [
                self._short(one) if isinstance(one, str) else [*map(self._short, one)]
                for one in inputs
            ],
            padding=None,
            truncation=self._tokenizers.Truncation(self._max_tokens),
        )
        # Texts of like length share a batch, so that little of it is padding.
        order = sorted(range(len(encodings)), key=lambda i: -len(encodings[i]))
        wanted = [feed.name for feed in self._session.get_inputs()]
        start = 0
        while start < len(order):
            width = max(1, len(encodings[order[start]]))
            batch = order[start : start + max(1, TOKENS_PER_BATCH // width)]
            start += len(batch)
            ids, types, mask = np.zeros((3, len(batch), width), np.int64)
            for row, position in enumerate(batch):
                encoding = encodings[position]
                ids[row, : len(encoding)] = encoding.ids
                types[row, : len(encoding)] = encoding.type_ids
                mask[row, : len(encoding)] = 1
            feeds = {"input_ids": ids, "token_type_ids": types, "attention_mask": mask}
            try:
                output = self._session.run(None, {name: feeds[name] for name in wanted})[0]
            except Exception as error:  # onnxruntime's errors share no other base
                raise ModelError(f"{self.source} cannot run on text: {error}") from None
            yield batch, np.asarray(output, np.float32), mask

    def _short(self, text: str) -> str:
        return text[: self._max_tokens * CHARACTERS_PER_TOKEN].encode("utf-8", "replace").decode()

    def _load(self) -> None:
        with self._loading:
            if self._session is not None:
                return
            weights, vocabulary = self.weights(), self._need("tokenizer.json")
            pooling = vocabulary.parent / "1_Pooling/config.json"
            options = self._runtime.SessionOptions()
            # Spinning threads slow everything else down when the cores are shared.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            options.log_severity_level = 4
            try:
                if pooling.is_file():
                    self.pooling = _pooling(json.loads(pooling.read_bytes()))
                self._tokenizer = self._tokenizers.Tokenizer.from_file(vocabulary).compile()
                self._session = self._runtime.InferenceSession(
                    str(weights), options, providers=["CPUExecutionProvider"]
                )
            except Exception as error:
                raise UnavailableError(f"Cannot load {self.source}: {error}") from None

    def _need(self, *names: str) -> Path:
        if self.folder is not None:
            for name in names:
                if (self.folder / name).is_file():
                    return self.folder / name
            raise NotFoundError(f"{self.source} has no {names[-1]}. Export the model to ONNX.")
        hub = require("huggingface_hub", "semantic")
        # A model that is already here must work with no network.
        for name in names:
            if isinstance(cached := hub.try_to_load_from_cache(self.source, name), str):
                return Path(cached)
        problems = []
        for name in names:
            try:
                path = Path(hub.hf_hub_download(self.source, name))
            except Exception as error:  # from the hub's client, its HTTP library or the disk
                problems.append(str(error).strip().partition("\n")[0])
                continue
            if name == "tokenizer.json":
                with suppress(Exception):  # only sentence-transformers models have one
                    hub.hf_hub_download(self.source, "1_Pooling/config.json")
            return path
        raise UnavailableError(
            redact(f"Cannot download {names[0]} of {self.source}: {problems[0]} ")
            + "Check the name and the network, or name a folder that holds the model."
        )


def _pooling(settings: dict[str, Any]) -> str:
    """sentence-transformers names the mode, and before version 5.4 set one flag for each."""
    flags = [name for name, on in settings.items() if on and name.startswith("pooling_mode_")]
    named = settings.get("pooling_mode") or [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = named if isinstance(named, str) else "+".join(named)
    mode = re.sub(r"_tokens?$", "", mode).replace("mean_sqrt_len", "mean")
    if mode not in POOLINGS:
        raise ValueError(f'its pooling is "{mode}". Use a model with {" or ".join(POOLINGS)}.')
    return mode
