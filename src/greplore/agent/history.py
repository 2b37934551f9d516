"""What was said before the question: earlier turns, and opponents' statements."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from greplore.agent import prompts
from greplore.agent.answer import Answer
from greplore.agent.mentions import Voice
from greplore.agent.shown import Shown
from greplore.errors import InputError
from greplore.models import Message

Turn = Answer | Message | Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Opening:
    """What a run starts from: earlier messages, the prompt, who said what, and what was shown."""

    question: str
    messages: list[Message]
    prompt: str
    voices: list[Voice]
    shown: Shown


def opening_of(
    question: str, history: Iterable[Turn], statements: Iterable[tuple[str, str]]
) -> Opening:
    messages: list[Message] = []
    voices, shown = [Voice("user", question)], Shown()
    # What became of an answer is told in the next user turn, since its own goes back as it came.
    verdict = ""
    for turn in history:
        if isinstance(turn, Answer):
            voices.append(Voice("user", turn.question))
            shown.add(turn.shown)
            if turn.answer:
                reply = turn.message or Message("assistant", turn.answer)
                messages += [Message("user", verdict + turn.question), reply]
                verdict = "" if turn.accepted else f"{prompts.not_accepted(turn.marked())}\n\n"
            continue
        messages.append(message := _message(turn))
        if message.role == "user":
            voices.append(Voice("user", message.content))
        else:
            # Its tool results are gone. What it quotes and cites must still verify.
            shown.add_text(message.content)
            shown.add_cited_lines(message.content)
    said = list(statements)
    voices += [Voice("opponent", text) for _, text in said]
    prompt = verdict + prompts.with_statements(question, said)
    return Opening(question, messages, prompt, voices, shown)


def _message(turn: object) -> Message:
    if isinstance(turn, Mapping):
        role, content = turn.get("role"), turn.get("content")
    else:
        role, content = getattr(turn, "role", None), getattr(turn, "content", None)
    if role not in ("user", "assistant") or not isinstance(content, str):
        raise InputError(
            'Each turn of the history is an Answer, or {"role": "user" or "assistant", '
            '"content": text}. Give a system message as `instructions`.'
        )
    if isinstance(turn, Message) and not turn.tool_calls:
        return turn
    return Message("user" if role == "user" else "assistant", content)
