"""Talking to language models. `embeddings` and `rerank` are imported on their own."""

from greplore.models.chain import Chain, load_model, notices
from greplore.models.chat import (
    CancelledError,
    DeadlineError,
    IncompleteReplyError,
    Message,
    Model,
    ModelError,
    PromptTooLongError,
    RefusedError,
    Reply,
    StoppedError,
    ToolCall,
    ToolSpec,
    UnavailableError,
    Usage,
)
from greplore.models.tokens import estimate_prompt, estimate_tokens

__all__ = [
    "CancelledError",
    "Chain",
    "DeadlineError",
    "IncompleteReplyError",
    "Message",
    "Model",
    "ModelError",
    "PromptTooLongError",
    "RefusedError",
    "Reply",
    "StoppedError",
    "ToolCall",
    "ToolSpec",
    "UnavailableError",
    "Usage",
    "estimate_prompt",
    "estimate_tokens",
    "load_model",
    "notices",
]
