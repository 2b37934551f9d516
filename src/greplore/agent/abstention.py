"""Tell an answer that only says that nothing was found from one that also states something.

In any language, the model abstains by writing a mark. English and Chinese wording is also read.
"""

import re
from collections.abc import Sequence
from typing import Literal

from greplore.text.fold import fold_letters
from greplore.verify import Citation

ABSTENTION_MARK = "[not found]"
# "plain" and "unchecked" (in a language whose wording is not read) count as abstentions.
# The others came before any search, or go on to state something.
Abstention = Literal["plain", "unchecked", "unsearched", "with_claim"]

# The patterns match folded text, so lower case and simplified characters cover the other forms.
HAN = r"[\u3400-\u9fff]"
_KANA = r"[\u3040-\u30ff]"
NEGATION = r"\b(?:no|not|never|nothing|none|neither|nor|nowhere|cannot|unable)\b|n't|[不没未无]"
SOURCES = (
    r"(?:sources?|books?|texts?|documents?|docs|documentation|files?|corpus|library|collections?"
    r"|passages?|notes?|results?|search(?:es)?|materials?|writings|works|records?|knowledge base"
    r"|author|code ?base|repo(?:sitory)?|folders?|chapters?|manual|memory|memories)"
)
SEARCH_COUNT = (
    rf"\d+ (?:\w+ )?(?:{SOURCES}|queries|terms|matches|hits)\b|\d+ ?[个篇本](?:文件|结果|书)"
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
    r"|\W*(?:it does(?:n't| not) (?:look like it|(?:seem|appear) so)|apparently not"
    r"|not (?:that|as far as) i (?:can|could) \w+|i don't think so)\b"
)
# These deny only that the thing exists, without naming it again.
_NO_SUCH_THING = re.compile(
    r"\bno such\b|\b(?:nothing|none)(?: like \w+| else| t?here| at all| relevant| matched)*\W*$"
    r"|(?:n't|\bnot)(?: (?:seem|appear|to|be|have|use|do|exist))*"
    r"(?: (?:one|any|that|this|so|here|there))*\W*$"
)
# An apology is left out before a clause is judged, so that it excuses no claim.
_APOLOGY = re.compile(
    r"\b(?:i(?:'m| am) )?(?:\w+ )?(?:sorry|afraid)\b(?: about that)?|\bunfortunately\b"
    r"|\b(?:(?:i|my) )?apolog\w+|(?:很|非常)?(?:抱歉|遗憾)|对不起"
)
# What may stand beside an abstention: an account of the search, an offer or a tip.
_ASIDE = re.compile(
    r"^(?!did you know).*\?$|\belsewhere\b|let me know|feel free|happy to|glad to"
    r"|\bbe (?:of )?(?:more )?help(?:ful)?\W*$|\bi can(?:not|'t)? help\b|^hope \w+ helps"
    r"|^for (?:the|any) \w+\W*$|^as far as i can \w+\W*$"
    r"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:searched|looked|checked|tried|ran|read|used)\b"
    r"|\b(?:search(?:ing|es)?|looking|quer(?:y|ies)) (?:for|of|through|in)\b|\bguess(?:ing)?\W*$"
    r"|^(?:if you|if it|would you|do you|could you|can you|you asked|please (?:try|ask|check))\b"
    r"|^(?:perhaps )?try (?:again|an?|another|other|different|search|ask|look|check|re[pw])"
    r"|\b(?:you|i) (?:can|could|may|might|would|will|'ll)(?: \w+){0,3}? (?:try|check|ask|consult"
    r"|look|search|add|provide|share|point|rephrase|help|contact)\b"
    rf"|\b(?:{SOURCES}|they)\b(?: \w+){{0,4}}? (?:cover|deal|focus|concern|only (?:contain|hold)"
    r"|(?:are|is)(?: \w+)? about)"
    r"|[搜检]索|查[找阅]|试试|尝试|如果[你您]|告诉我|可以(?:换|再)|^关于"
    r"|请[你您]?(?:提供|补充|确认|检查|咨询|参考|随时|问|换|再|查)"
    r"|主要(?:讲|涉及|是关于)|建议[你您]?(?:查|换|咨询)"
)
_CLAUSE_END = re.compile(
    r"(?<=[.!?]) |(?<=[。;])|: | [—–-] |—|,? \b(?:but|however|though|although|yet|still)\b,?"
    r"|, (?:and|so) | and (?=says?\b)|,?(?:但是?|不过|然而|可是)|(?<=[\u3400-\u9fff]),"
    r"|(?:,| and| \() ?(?=(?:it|he|she|they|there|which|the \w+ (?:is|was))\b)| (?:because|since) "
)
# In any clause, these announce an answer from the model's own knowledge.
_GUESS = re.compile(
    r"\bi (?:think|believe|recall|suspect)\b(?! (?:you|it (?:is|'s) not))|\b(?:probably|generally"
    r"|typically|usually)\b|\bthe answer is\b(?! not?\b)|\b(?:own|general) knowledge\b"
    r"|我认为|我记得|一般|通常|应该是|大概|答案是|据我所知|根据常识"
)
# In a language that is not read, punctuation alone shows where a second statement could start.
_ANY_CLAUSE_END = re.compile(r"[.!?,;:()\n。，、！？；：（）،؛؟।—–]| - ")
_MAX_UNCHECKED_CHARS = 120


def plain(text: str) -> str:
    """Folded, on one line, and without emphasis marks."""
    return fold_letters(" ".join(text.replace("*", "").split())).replace("’", "'")


def numbers_in(text: str) -> set[str]:
    """Each number's digits, without group separators or leading zeros."""
    return {n.replace(",", "").lstrip("0") for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}


def is_english(text: str) -> bool:
    words = r"the|it|but|and|this|that|are|who|with|you|they|she|there|were|from|he (?:is|was)"
    return bool(re.search(rf"(?i)\b(?:{words})\b", text))


def is_readable(text: str) -> bool:
    """Whether it is in English or Chinese, the languages whose wording the checks can read."""
    return is_english(text) or bool(re.search(HAN, text) and not re.search(_KANA, text))


def abstention_in(
    answer: str,
    quoted: Sequence[tuple[int, int]],
    citations: Sequence[Citation],
    *,
    given: str,
    queries: Sequence[str],
    found_nothing: bool,
) -> Abstention | None:
    """Whether an answer opens by saying that it found nothing, and whether it says more.

    `quoted` holds the spans in quotation marks, `given` what the user wrote, `queries` what the
    model searched for, and `found_nothing` whether a search came back empty, after which a plain
    "no" is an abstention too.
    """
    own = re.sub(f"(?i){re.escape(ABSTENTION_MARK)}", "", _own_words(answer, quoted, citations))
    has_mark = ABSTENTION_MARK in plain(answer)
    text = _APOLOGY.sub("", plain(own))
    no = _PLAIN_NO.match(text) if found_nothing else None
    parts = _CLAUSE_END.split(text[no.end() :] if no else text)
    clauses = [each.strip(" ,") for each in parts if re.search(r"\w", each)]
    opening = next((c for c in clauses if _FOUND_NOTHING.search(c) or not _ASIDE.search(c)), "")
    if not (has_mark or no or _FOUND_NOTHING.search(opening)):
        return None
    if _GUESS.search(text) or "```" in answer or _states_a_number(clauses, given):
        return "with_claim"
    topic = _stems(" ".join([given, *queries]))

    def states_nothing(clause: str) -> bool:
        if _FOUND_NOTHING.search(clause) or _ASIDE.search(clause) or _NO_SUCH_THING.search(clause):
            return True
        # A denial of what was asked repeats the "no". A denial of something else is a claim.
        is_on_topic = re.search(rf"{SOURCES}\b", clause) or _stems(clause) & topic
        return bool((has_mark or no) and re.search(NEGATION, clause) and is_on_topic)

    if all(map(states_nothing, clauses)):
        return "plain"
    # One short clause has room to say "nothing was found", and none for a "but".
    statements = [each for each in _ANY_CLAUSE_END.split(own) if re.search(r"\w", each)]
    is_brief = len(statements) == 1 and len(text) <= _MAX_UNCHECKED_CHARS
    return "unchecked" if has_mark and is_brief and not is_readable(text) else "with_claim"


def _stems(text: str) -> set[str]:
    """The first letters of each longer word, and each pair of Chinese characters."""
    text = re.sub(r"\b(?:does|have|th(?:at|is|ere|ey)|what|with)\w*", "", plain(text))
    return {*re.findall(r"\b[a-z]{4}", text), *re.findall(f"(?=({HAN}{HAN}))", text)}


def _states_a_number(clauses: Sequence[str], given: str) -> bool:
    """Whether a number is neither the user's nor a count of what was searched."""
    return any(
        numbers_in(re.sub(SEARCH_COUNT, "", clause)) - numbers_in(given) for clause in clauses
    )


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
