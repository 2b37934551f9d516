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

_POLITE = (
    r"\W*(?:(?:please|kindly|now|also|and|then|just|ok(?:ay)?|yes|actually|so|hey|go ahead and"
    r"|(?:can|could|would|will) you|i(?:'d| would)? (?:want|need|like) you to"
    r"|you (?:can|should|may)|bitte|por favor|пожалуиста|пожалуйста)\W+)*"
)
_A_MEMORY = (
    r"\b(?:memory|memories|(?:the|that|this|my|your) (?:\w+ )?(?:notes?|facts?|entry|records?)"
    r"|(?:what|everything|anything|all)(?: that)? (?:i(?:'ve| have)? (?:said|told)|about"
    r"|you(?:'ve| have)? (?:know|remember|stored|saved))|\d{8}-\d{6}-\w+)\b"
)
_FORGET = re.compile(
    # "Forget it" only drops the subject.
    rf"{_POLITE}(?:forget\b(?! (?:about )?it\b(?! all)| me not| (?:that|this), )"
    r"(?!.*, (?:just|tell|give|what|how)\b)(?= \w)|(?:delete|erase) my \w"
    r"|(?:delete|erase|remove|wipe|clear) (?:(?:that|this|it)\W*$"
    rf"|[^,]*{_A_MEMORY}(?! (?:leak|card|usage|in \S+[./]\w)))"
    r"|stop remembering\b|(?:vergiss|oubliez?|olvida|esque[cç]a|dimentica|забудь(?:те)?) "
    r"(?!.*\b(?:nicht|nie|pas)\b))"
    r"|(?:请你?|麻烦你?|帮我|你可以)*(?:把[^,]*)?(?:忘掉|忘记(?!了|密码)|忘了(?=.*吧)"
    r"|(?:删除|删掉|清除)(?=.*(?:记忆|记录|笔记|说过|这条|那条)))(?!.*(?:怎么|如何|什么|为何))"
    r"|(?:请你?|麻烦你?|帮我)*把.*(?:记忆|记录|笔记|说过|这条|那条).*(?:删除|删掉|删了|清除)|.*忘れて(?:ください)?\W*$"
)
_REMEMBER = re.compile(
    rf"{_POLITE}(?:remember|note|save|keep in mind|(?:do not|don't) forget)\b"
    r"|(?:请|帮我)*(?:记住|记下|别忘)"
)


def asks_to_forget(question: str) -> bool:
    """Whether some sentence is a request to forget, and does not just hold such a word."""
    return any(map(_FORGET.match, _sentences(question)))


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
    return [plain(part) for part in re.split(r"[.!?;]\s|[。！？；\n]|, (?=(?:so|please) )", own)]
