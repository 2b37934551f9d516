"""Count tokens without the model's tokenizer."""

import json
import math
import re
from collections.abc import Iterator, Sequence

from greplore.models.chat import Message, ToolSpec

# Room for a long answer after a model's hidden reasoning, which counts too.
DEFAULT_MAX_TOKENS = 8_192
# With less room than this, a reply could only be cut.
SHORTEST_REPLY = 64
# English runs at about 4 characters a token. Erring high keeps a prompt inside its window.
TOKENS_PER_ASCII = 1 / 3.5
# For each UTF-8 byte after the first: 1.3 for a Chinese character, 0.65 for a Cyrillic one.
TOKENS_PER_EXTRA_BYTE = 0.65
# The role and the markers that a chat template puts around a turn.
TOKENS_PER_MESSAGE = 4
# No tokenizer packs prose tighter, nor does a gateway that reports characters divided by four.
FEWEST_PER_ASCII = 1 / 8
FEWEST_PER_OTHER = 1 / 5
# In a shorter prompt, a server's way of counting outweighs the text.
SMALLEST_CUT = 256

_RUN = re.compile(r"(\W)\1{2,}")


def estimate_tokens(text: str) -> int:
    """About how many tokens the text takes, in any script, erring high."""
    ascii_count = len(text.encode("ascii", "ignore"))
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return math.ceil(ascii_count * TOKENS_PER_ASCII + extra_bytes * TOKENS_PER_EXTRA_BYTE)


def estimate_prompt(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    """About how much of the context window a request takes, before its reply."""
    schemas = (tool.name + tool.description + json.dumps(dict(tool.parameters)) for tool in tools)
    return sum(estimate_tokens(text) + TOKENS_PER_MESSAGE for text in (*_texts(messages), *schemas))


def was_cut(messages: Sequence[Message], reported: int) -> bool:
    """Whether a server that counted `reported` tokens cannot have read all the messages."""
    # A rule of dashes or a run of spaces is one token, however long.
    text = _RUN.sub(r"\1", "".join(_texts(messages)))
    ascii_count = len(text.encode("ascii", "ignore"))
    fewest = ascii_count * FEWEST_PER_ASCII + (len(text) - ascii_count) * FEWEST_PER_OTHER
    if fewest >= SMALLEST_CUT and reported < fewest:
        return True
    # A smaller shortfall is telling when the count stops just at a usual size of window.
    at_a_window = any(0 <= 2**power - reported <= 2 for power in range(11, 18))
    return at_a_window and reported < 0.7 * estimate_tokens(text)


def _texts(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        yield message.content + "".join(call.name + call.arguments for call in message.tool_calls)
