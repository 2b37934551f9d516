"""Answers that need no source: one that says that nothing was found, and small talk.

In any language, the model abstains by writing a mark. English and Chinese wording is also read.
"""

import re
from collections.abc import Sequence
from typing import Literal

from greplore.text.fold import fold_letters
from greplore.verify import Citation

ABSTENTION_MARK = "[not found]"
# Only a "plain" abstention counts. The others came before any search, or go on to state something.
Abstention = Literal["plain", "unsearched", "with_claim"]

# The patterns match folded text, so lower case and simplified characters cover the other forms.
HAN = r"[\u3400-\u9fff]"
NEGATION = r"\b(?:no|not|never|nothing|none|neither|nor|nowhere|cannot|unable)\b|n't|[不没未无]"
SOURCES = (
    r"(?:sources?|books?|texts?|documents?|docs|documentation|files?|corpus|library|collections?"
    r"|passages?|notes?|results?|search(?:es)?|materials?|writings|works|records?|knowledge base"
    r"|author|code ?base|repo(?:sitory)?|folders?|chapters?|manual|memory|memories)"
)
_NOT = r"(?: ?not|n't)"
_FACTS = r"(?:information|mention|evidence|answer|results?|passages?|sources?|records?|data|idea)"
_FOUND_NOTHING = re.compile(
    rf"(?:\b(?:i|we)\b[^.]{{0,120}}?\b|^)(?:(?:can|ca|could|did|do|have){_NOT}|unable to"
    r"|(?:not|n't) able to) (?:\w+ ){0,2}?(?:(?:find|found|locate|know|answer|verify|confirm"
    r"|determine)\b(?! (?:\w+ )?(?:doubt|fault|reason to doubt|better)|.* than\b)"
    r"|(?:say|tell|see)(?:\W*$| (?:you |for sure |for certain )?(?:wh\w+|if|how|from|any\w*|it)\b)"
    rf"|have (?:\w+ ){{0,2}}{_FACTS})"
    rf"|\b(?:i|we|{SOURCES})\b[^.]{{0,120}}?\b(?:found|find|says?|contains?|holds?|returned|gives?"
    r"|turned up|came back with) (?:no|nothing)\b(?! (?:doubt|fault))|\bcame (?:up|back) empty"
    rf"|\b{SOURCES}\b[^.]{{0,40}}?\b(?:(?:do|does|did){_NOT}|never) (?:\w+ ){{0,2}}?"
    r"(?:say|mention|contain|cover|address|answer|discuss|state|include|specify|provide|give)"
    rf"|\b{SOURCES} (?:is|are) silent\b"
    rf"|(?:\bnothing|\bnone|\bnot|n't|\bthere(?:'s| is| are) no)(?: \w+){{0,4}}? (?:in|of|by|from)"
    rf" (?:\w+ ){{0,3}}{SOURCES}\b"
    rf"|\b(?:no|not enough|insufficient) (?:\w+ )?(?:{_FACTS}|matches|hits)\b"
    r"(?! (?:is|are|was|were|gets?) (?!found|available|returned|given|provided))|^not found\b"
    r"|^nothing\b[^.]{0,60}\b(?:found|came up|matched)\b|^i (?:must )?abstain\b"
    r"|^(?:found|got|saw) (?:no|nothing)\b(?! doubt)"
    r"|(?:没有?|未能?|无法|不能)[^。,]{0,12}?(?:提到|提及|记载|涉及|谈到|论及)"
    r"|^[^他她]*?(?:没有?|未能?|无法|不能)[^。,]{0,12}?(?:找到|查到|搜到|检索到|回答|确定)"
    r"|[找查搜]不到|我不知道|我不清楚|^不知道|没有(?:相关|关于|足够|结果)"
    r"|(?:资料|书|文献|原文|来源|库)[中里]并?(?:没有|未|无)"
)
_PLAIN_NO = re.compile(
    r"\W*(?:no|nope|nein|non|não|nao|нет|いいえ|아니요|没有|不是?|否)(?:$|[^\w ]| [-—–])"
)
# What may stand beside an abstention: an apology, an account of the search, an offer or a tip.
_ASIDE = re.compile(
    r"\?$|sorry|apolog|afraid|unfortunately|\belsewhere\b|let me know|feel free|happy to|glad to"
    r"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:searched|looked|checked|tried|ran|read|used)\b"
    r"|\b(?:search(?:ing|es)?|looking|quer(?:y|ies)) (?:for|of|through|in)\b|\bguess(?:ing)?\W*$"
    r"|^(?:if you|if it|would you|do you|could you|can you|you asked|please (?:try|ask|check))\b"
    r"|^(?:perhaps )?try (?:again|an?|another|other|different|search|ask|look|check|re[pw])"
    r"|\b(?:you|i) (?:can|could|may|might|would|will|'ll)(?: \w+){0,3}? (?:try|check|ask|consult"
    r"|look|search|add|provide|share|point|rephrase|help|contact)\b"
    rf"|\b(?:{SOURCES}|they)\b(?: \w+){{0,4}}? (?:cover|deal|focus|concern|only (?:contain|hold)"
    r"|(?:are|is)(?: \w+)? about)"
    r"|抱歉|对不起|[搜检]索|查[找阅]|试试|尝试|如果[你您]|请|告诉我|可以(?:换|再)|^关于"
    r"|主要(?:讲|涉及|是关于)|建议[你您]?(?:查|换|咨询)"
)
_CLAUSE_END = re.compile(
    r"(?<=[.!?]) |(?<=[。;])|: | [—–-] |—|,? \b(?:but|however|though|although|yet|still)\b,?"
    r"|, (?:and|so) |,?(?:但是?|不过|然而|可是)|(?<=[\u3400-\u9fff]),"
    r"|(?:,| and| \() ?(?=(?:it|he|she|they|there|which|the \w+ (?:is|was))\b)| (?:because|since) "
)
# In any clause, these announce an answer from the model's own knowledge.
_GUESS = re.compile(
    r"\bi (?:think|believe|recall|suspect)\b(?! (?:you|it (?:is|'s) not))|\b(?:probably|generally"
    r"|typically|usually)\b|\bthe answer is\b(?! not?\b)|\b(?:own|general) knowledge\b"
    r"|我认为|我记得|一般|通常|应该是|大概|答案是|据我所知|根据常识"
)
_PLEASANTRY = re.compile(
    r"(?:(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:that|this|(?:the|your) (?:help|answer|time|explanation)))?|thx|ty|cheers"
    r"|much appreciated|hi|hello|hey|there|good (?:morning|afternoon|evening|night)|(?:good)?bye"
    r"|see you|ok(?:ay)?|great|perfect|cool|nice|awesome|got it|i see|understood|how are you"
    r"|(?:that|this)(?: s| is| was)? (?:very |really )?(?:helps|helped|helpful|great|all|clear)"
    r"|makes sense|(?:非常|太)?(?:谢谢|多谢|感谢)[你您]?[了啦]?|[你您]好|再见|好的|明白了?|知道了"
    r"|(?:vielen )?danke?(?: schon| schön)?|hallo|merci(?: beaucoup)?|bonjour|salut"
    r"|(?:muchas )?gracias"
    r"|hola|obrigad[oa]|grazie(?: mille)?|ciao|(?:большое )?спасибо|привет"
    r"|ありがとう(?:ございま(?:す|した))?"
    r"|こんにちは|감사합니다|고마워요?|안녕하세요|شكرا|תודה) ?)++"
)
# A reply to thanks that is longer than this has something to say, and needs a source for it.
_MAX_SMALL_TALK_CHARS = 400


def plain(text: str) -> str:
    """Folded, on one line, and without emphasis marks."""
    return fold_letters(" ".join(text.replace("*", "").split())).replace("’", "'")


def numbers_in(text: str) -> set[str]:
    """Each number's digits, without group separators or leading zeros."""
    return {n.replace(",", "").lstrip("0") for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}


def is_english(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:the|it|but|and|this|that|are|who|with|you)\b", text))


def abstention_in(
    answer: str,
    quoted: Sequence[tuple[int, int]],
    citations: Sequence[Citation],
    *,
    given: str,
    found_nothing: bool,
) -> Abstention | None:
    """Whether an answer opens by saying that it found nothing, and whether it says more.

    `quoted` holds the spans in quotation marks, `given` what the user wrote, and `found_nothing`
    whether a search came back empty, after which a plain "no" is an abstention too.
    """
    text = plain(_own_words(answer, quoted, citations))
    has_mark = ABSTENTION_MARK in plain(answer)
    text = text.replace(ABSTENTION_MARK, "")
    clauses = [each.strip(" ,") for each in _CLAUSE_END.split(text) if re.search(r"\w", each)]
    is_no = found_nothing and bool(_PLAIN_NO.match(text))
    opening = next((c for c in clauses if _FOUND_NOTHING.search(c) or not _ASIDE.search(c)), "")
    if not (has_mark or is_no or _FOUND_NOTHING.search(opening)):
        return None
    if _GUESS.search(text) or "```" in answer or _states_a_number(clauses, given):
        return "with_claim"
    is_chinese = re.search(HAN, text) and not re.search(r"[\u3040-\u30ff]", text)
    if has_mark and not (is_english(text) or is_chinese):
        return "plain"  # in another language, only its figures can be told apart
    for clause in clauses:
        is_negative = (has_mark or is_no) and re.search(NEGATION, _PLAIN_NO.sub("", clause, 1))
        is_bare = is_no and not re.search(r"\w", _PLAIN_NO.sub("", clause, 1))
        if not (is_negative or is_bare or _FOUND_NOTHING.search(clause) or _ASIDE.search(clause)):
            return "with_claim"
    return "plain"


def is_small_talk(question: str, answer: str, *, is_chore: bool) -> bool:
    """Whether it is a short reply to thanks or a greeting, or reports a chore that was done."""
    if len(answer) > _MAX_SMALL_TALK_CHARS or "```" in answer:
        return False
    words = " ".join(re.findall(r"\w+", plain(question)))
    is_pleasantry = not words or _PLEASANTRY.fullmatch(words)
    return is_chore or bool(is_pleasantry and numbers_in(answer) <= numbers_in(question))


def _states_a_number(clauses: Sequence[str], given: str) -> bool:
    """Whether a number is neither the user's nor a count of what was searched."""
    searched = (
        rf"\d+ (?:\w+ )?(?:{SOURCES}|queries|terms|matches|hits)\b|\d+ ?[个篇本](?:文件|结果|书)"
    )
    return any(numbers_in(re.sub(searched, "", clause)) - numbers_in(given) for clause in clauses)


def _own_words(answer: str, quoted: Sequence[tuple[int, int]], cited: Sequence[Citation]) -> str:
    """The answer up to its first cited sentence, unquoted: a source may say "I do not know" too."""
    for start, end in quoted:
        answer = answer[:start] + "x".ljust(end - start) + answer[end:]
    if cited:
        head = answer[: cited[0].start]
        answer = head[: max(map(head.rstrip(" .。\n").rfind, ".。\n")) + 1]
    # A list of the searches that were made, or a name in backticks, states nothing.
    answer = re.sub(r"`[^`\n]+`", "x", answer)
    return re.sub(r"(?m)^\s*(?:[-*]|\d+\.)\s+(?:x[ ,]*$)?", "", answer)
