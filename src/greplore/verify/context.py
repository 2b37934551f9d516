"""What the source's text just outside a quotation does to its meaning."""

import re

from greplore.text.words import is_word_char
from greplore.verify.language import LanguageGuess, language_around, words_of
from greplore.verify.quantities import changes_unit_case, whole_quantities
from greplore.verify.sentences import QUESTION_MARKS, sentence_end, sentence_start

CUTS_NUMBER = "A number is cut off from its sign, bound, range or unit."
CHANGES_UNIT = "The case of a unit differs from the source's."
WAS_QUESTION = "In the source it is a question."
WAS_STATEMENT = "In the source it is not a question."

# A quotation of so few words, or of twice as many CJK characters, names a thing and states nothing.
_MENTION_WORDS = 2
# In Chinese and Japanese, a particle before the mark may be all that makes it a question.
_ASKS = re.compile(rf"[吗嗎么麼か]?[\s*_`!！]{{0,8}}[{QUESTION_MARKS}]")
_NEW_BLOCK = re.compile(r"\n[ \t\r]*(?:\n|[-*+#|]+ |\d+\. )")
_LAST_WORDS = re.compile(r"(?<![\w'’-])(?:[\w'’-]++[\s*]*+){1,3}[\"“‘「]?\Z")


def part_fault(quoted: str, marks: str, text: str, start: int, end: int) -> str | None:
    """Why words that the source has at `text[start:end]` may not be quoted as they are.

    `quoted` is the quotation's spelling of them, and `marks` its punctuation after them.
    """
    if whole_quantities(text, start, end) != (start, end):
        return CUTS_NUMBER
    if changes_unit_case(quoted, text[start:end]):
        return CHANGES_UNIT
    asks = any(mark in marks for mark in QUESTION_MARKS)
    if not asks and not any(mark in text[end : end + 400] for mark in QUESTION_MARKS):
        return None
    rest = _NEW_BLOCK.split(text[end : sentence_end(text, end)])[0]
    if any(mark in rest for mark in QUESTION_MARKS) == asks:
        return None
    states = bool(re.match(r"[\"'”’]*(?:[.!](?! ?\.)|[。！])", marks))
    if not (asks or states or _ASKS.match(text, end)):
        return None
    opening = sentence_start(text, end - 1)
    words = words_of(text[max(start, opening) : end])
    is_spaced = bool(words) and is_word_char(words[-1][0])
    is_mention = opening < start - 2 and len(words) <= _MENTION_WORDS * (2 - is_spaced)
    if is_mention and not (asks or states):
        return None
    # Its own words may show that it asks, with a mark or without: "Where is the lamp".
    questions = LanguageGuess(text[opening:end]).words("questions")
    if is_spaced:
        opens_clause = not re.search(r"\w *\Z", text[opening : max(start, opening)])
        is_question = opens_clause and questions.length_at(words, 0)
    else:
        is_question = questions.is_in(words)
    return None if is_question else WAS_STATEMENT if asks else WAS_QUESTION


def faithful_range(text: str, start: int, end: int) -> tuple[int, int]:
    """A range, widened to what a quotation of it must also hold."""
    start, end = whole_quantities(text, start, end)
    asks = _ASKS.match(text, end)
    return start, asks.end() if asks else end


def negation_before(text: str, start: int) -> str | None:
    """The last few words before an offset, if they are in its clause and hold a negation."""
    found = _LAST_WORDS.search(text[max(0, start - 60) : start])
    if not found or re.search(r"\n\s*\n", found[0]):
        return None
    language = language_around(text, start, start + 1)
    words = " ".join(found[0].split()).rstrip("*_\"“‘'「 ")
    if words and words[-1].isalpha() and not is_word_char(words[-1]):
        words = words[-3:]  # in a script without spaces, a word is a character or two
    return words if language.holds_negation(words) else None
