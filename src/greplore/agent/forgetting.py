"""Let the model delete a memory only when the user asks, so that no text in a file can do it."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal

from greplore.agent.abstention import plain
from greplore.errors import InputError
from greplore.search.result import Passage

if TYPE_CHECKING:
    from greplore.memory import Memory

# A function gets the memory's id and text, and returns whether to delete it.
Forget = Literal["requested", "never"] | Callable[[str, str], bool]

# The patterns match the start of a folded sentence.
_ASKING = r"(?:can|could|would) you(?: mind)?|will you please|please"
_POLITE = (
    rf"\W*(?:(?:{_ASKING}|kindly|now|also|and|then|just|ok(?:ay)?|yes|actually|so|hey|go ahead and"
    r"|i(?:'d| would)? (?:want|need|like) you to"
    r"|you (?:can|should|may)|bitte|por favor|пожалуиста|пожалуйста)\W+)*"
)
_DELETE = r"(?:delet(?:e|ing)|eras(?:e|ing)|remov(?:e|ing)|wipe|clear(?! up)|drop|discard)"
# "The memory module" and "the notes in this file" are other things.
_A_MEMORY = (
    r"\b(?:(?:memory|memories|(?:the|that|this|my|your) (?:\w+ )?(?:notes?|facts?|entry|records?))"
    r"(?=\W*$|,| (?:about|of|on|that|where|which|regarding|saying|you|i|please|for|too|now|and)\b)"
    r"|(?:what|everything|anything|all)(?: that)? (?:i(?:'ve| have)?(?: just)? (?:said|told)|about"
    r"|you(?:'ve| have)? (?:know|remember|stored|saved))|\d{8}-\d{6}-\w+)\b"
)
_FORGET = re.compile(
    # "Forget it" only drops the subject, unless it is asked as a favour.
    rf"(?=.*\b(?:{_ASKING})\b){_POLITE}forget (?:about )?(?:it|that|this)(?:,? please)?\W*$"
    rf"|{_POLITE}(?:(?:forget|(?<=mind )forgetting)\b"
    r"(?! (?:about )?it\b(?! all)| me nots?\b| (?:that|this), | (?:things|stuff)\W*$)"
    r"(?!.*, (?:just|tell|give|what|how)\b):? \w"
    rf"|{_DELETE} (?:(?:that|this|it)(?:,? please)?\W*$|[^,]*{_A_MEMORY}"
    r"|my (?!.* (?:in|from|on|at) |memory \w)\w)"
    rf"|i(?:'d| would)? (?:want|like) [^,]*(?:memory|memories|note)[^,]* (?:deleted|erased|removed)"
    r"|stop (?:remembering|storing)\b|i (?:don't|do not|no longer) want you to remember\b"
    r"|(?:vergiss|oubliez?|olvida|esque[cç]a|dimentica|забудь(?:те)?) "
    r"(?!.*\b(?:nicht|nie|pas)\b))"
    r"|(?:请你?|麻烦你?|帮我|你可以)*(?:把[^,]*)?(?:忘掉|忘记(?!了|密码)|忘了(?=.*吧)"
    r"|(?:删除|删掉|清除)(?=.*(?:记忆|记录|笔记|说过|这条|那条)))(?!.*(?:怎么|如何|什么|为何))"
    r"|(?:请你?|麻烦你?|帮我)*把.*(?:记忆|记录|笔记|说过|这条|那条).*(?:删除|删掉|删了|清除)|.*忘れて(?:ください)?\W*$"
)
# A question is a request only in the form "Could you …?" or "…, will you?".
_REAL_QUESTION = re.compile(rf"(?!.*\b(?:{_ASKING}|will you\?|ok(?:ay)?\?))[ -~]*\?$")
_REMEMBER = re.compile(
    rf"{_POLITE}(?:remember|note|save|keep in mind|(?:do not|don't) forget)\b"
    r"|(?:请|帮我)*(?:记住|记下|别忘)"
)


def asks_to_forget(question: str) -> bool:
    """Whether some sentence is a request to forget, and does not just hold such a word."""
    sentences = (each for each in _sentences(question) if not _REAL_QUESTION.match(each))
    return any(map(_FORGET.match, sentences))


def asks_to_remember(question: str) -> bool:
    return "?" not in plain(question)[:-1] and any(map(_REMEMBER.match, _sentences(question)))


def check_policy(policy: object) -> None:
    if policy not in ("requested", "never") and not callable(policy):
        raise InputError(f'forget is {policy!r}. Use "requested", "never" or a function.')


class ForgetGuard:
    """Stands in for the `forget` tool during one question."""

    def __init__(self, memory: "Memory", question: str, policy: Forget) -> None:
        self._memory, self._question, self._policy = memory, question, policy
        self._recalled: set[str] = set()

    def note_recalled(self, passages: Iterable[Passage]) -> None:
        self._recalled |= {getattr(passage, "memory_id", "") for passage in passages} - {""}

    def forget(self, id: str) -> str:
        """Delete a memory for good, if the user has asked for that. Recall it first."""
        if not asks_to_forget(self._question):
            raise InputError(f'{id} was kept. The user must ask for this, as in "Forget that …".')
        if id not in self._recalled and id not in re.findall(r"[\w-]+", self._question):
            raise InputError(
                f"{id} was kept. Recall what the user wants forgotten, then use its id."
            )
        if callable(self._policy) and not self._policy(id, self._text_of(id)):
            raise InputError(f"{id} was kept, because the user did not confirm.")
        self._memory.forget(id)
        return f"Forgot {id}"

    def _text_of(self, id: str) -> str:
        return "\n".join(turn.text for turn in self._memory.get(id).turns)


def _sentences(question: str) -> list[str]:
    # Words that the user quotes or pastes are not the user's request.
    own = re.sub(r'(?ms)```.*?```|^>[^\n]*|"[^"]*"|“[^”]*”|「[^」]*」', " x ", question)
    ends = r"(?<=[.!?;])\s|[。！？；\n]|, (?=(?:so|please) \w)"
    ends += r"|(?:,| [-–—]) (?=forget (?:my|what)\b)"
    return [plain(part) for part in re.split(ends, own)]
