"""Replies that need no source: to thanks or a greeting, or after a chore such as "Remember…"."""

import re

from greplore.agent.abstention import is_readable, numbers_in, plain

# A reply that is longer than this has something to say, and needs a source for it.
_MAX_REPLY_CHARS = 400
# How long a message with thanks in it may be, if the reply is known to be courtesy, and if not.
_MAX_THANKS_WORDS = 20
_MAX_UNREAD_THANKS_WORDS = 4

# The patterns match folded text.
_THANKS = (
    r"(?:\b(?:thanks?(?: you)?|thx|ty|cheers|appreciated?|you.re (?:the best|great|a star)|danke?"
    r"|bedankt|merci|gracias|obrigad[oa]|grazie|спасибо|شكرا|תודה)\b|(?:谢谢|多谢|感谢)[你您]?"
    r"|ありがとう(?:ございま(?:す|した))?|감사합니다|고마워요?)"
)
_PLEASANTRY = re.compile(
    rf"(?:(?:{_THANKS}|hi|hello|hey|there|good (?:morning|afternoon|evening|night)|(?:good)?bye"
    r"|see you|ok(?:ay)?|great|perfect|cool|nice|awesome|got it|i see|understood|makes sense"
    r"|(?:how|who) are you|what can you do|[你您]好|你是谁|再见|好的|明白了?|知道了"
    r"|(?:that|this)(?: s| is| was)? (?:very |really )?(?:helps|helped|helpful|great|all|clear)"
    r"|hallo|bonjour|salut|hola|ciao|привет|こんにちは|안녕하세요) ?)++"
)
_ASKS_FOR_MORE = re.compile(
    r"\?|\b(?:how|why|when|where|who|which|tell|show|find|explain|list|give|now|also|next|but"
    r"|please|can|could)\b|[.!,] (?:and|what|is|are|does|do)\b|怎|什么|[吗呢请哪再]|多少|如何"
)
# A sentence of courtesy is about the conversation or the two who hold it.
_COURTESY = re.compile(
    r"\b(?:i|me|my|we|you|your|welcome|glad|happy|pleasure|help\w*|hope|ask|questions?|luck|enjoy"
    r"|problem|worries|any ?time|at all|of course|take care|good|great|nice|mention it|peace)\b"
    r"|[你您我]|客气|不用|没[问事关]|高兴|欢迎|随时|[祝问帮好]|^\W*[a-z]+(?: [a-z]+)?\W*$"
)


def is_small_talk(question: str, answer: str, *, is_chore: bool) -> bool:
    """Whether it is a short, courteous reply to thanks or a greeting, or reports a chore."""
    if len(answer) > _MAX_REPLY_CHARS or "```" in answer:
        return False
    if is_chore:
        return True
    if numbers_in(answer) - numbers_in(question):
        return False
    if _is_courteous(answer):
        return _asks_nothing(plain(question), _MAX_THANKS_WORDS)
    return not is_readable(answer) and _asks_nothing(plain(question), _MAX_UNREAD_THANKS_WORDS)


def _asks_nothing(message: str, most_words: int) -> bool:
    words = re.findall(r"\w+", message)
    if _PLEASANTRY.fullmatch(" ".join(words)):
        return True
    is_thanks = not words or re.search(_THANKS, message)  # an emoji has no words
    return bool(is_thanks and len(words) <= most_words and not _ASKS_FOR_MORE.search(message))


def _is_courteous(reply: str) -> bool:
    sentences = re.split(r"[.!?。]|\bby the way\b|\bbtw\b", plain(reply))
    return all(_COURTESY.search(each) for each in sentences if re.search(r"\w", each))
