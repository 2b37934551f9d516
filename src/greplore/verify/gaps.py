"""Judge what a quotation leaves out or puts in. A gap passes only if it is shown to be harmless."""

import re
from functools import cached_property

from greplore.text.fold import fold_letters
from greplore.verify.insertions import INSERTION, Name, has_digit, judge_insertions
from greplore.verify.language import LanguageGuess, language_around, words_of
from greplore.verify.parts import Part
from greplore.verify.sentences import sentence_ends

GAP = re.compile(rf"{INSERTION}|[…⋯]+|\.(?:[ \xa0]?\.){{2,}}|。{{3,}}")

HIDES_NEGATION = "The words left out hold a negation."
HIDES_NUMBER = "The words left out hold a number."
HIDES_UNREAD = "What is left out holds a character that could not be read."
CHANGES_MARK = "A question or exclamation mark is not in the source."
JOINS_SPEAKERS = "The gap joins the words of two speakers."
JOINS_SENTENCES = "The gap makes one sentence out of two."
JOINS_SUBJECTS = "The gap gives one subject what the source says of another."
HIDES_SCOPE = "The words left out may limit for whom, where or when it holds."
UNKNOWN_LANGUAGE = "In this language, the words left out cannot be shown to be harmless."
_QUALIFIERS = {
    "attributions": "The words left out tell who says so.",
    "conditions": "The words left out hold a condition.",
    "limits": "The words left out hold a limit.",
    "hedges": "The words left out hold a hedge.",
    "numbers": HIDES_NUMBER,
}

# A longer run of letters is data, and a word of no language.
_LONGEST_WORD = 100
_SPEECH_MARK = re.compile(r"""["“”„«»「」『』]|‘|(?<=[.,!?;])['’]|(?<=\s)'(?=\w|\Z)""")
_SPEAKER = re.compile(
    r"""(?x) (?: [\r\n] | [.!?]\ ) [ \t>*_\-\[\]\d:]*+ [^\W\da-z_] [\w.'’-]{0,20}
        (?:\ [\w.'’()-]{1,20}){0,2} [*_]* [:：] (?: [\s*_] | (?<=：) )
    | [\r\n] [ \t]* [A-Z]{2,20} (?:\ [A-Z]{2,20})? \.? [ \t]* [\r\n]
    | [\r\n] [ \t]* — | [曰云说問问答] [:：]"""
)


def closes_sentence(quoted: str) -> bool:
    """Whether the marks between two parts of a quotation show that a sentence ends there."""
    return bool(re.search(r"[.!?。！？]", GAP.sub("", quoted)) or re.search(r"(?:\. ?){4}", quoted))


class Gap:
    """What a quotation has between two parts, set against what a source has there.

    `quoted` is the quotation's own text at the gap. At either end of the quotation, `before` or
    `after` is None and the source's range is empty.
    """

    def __init__(
        self, quoted: str, before: Part | None, after: Part | None, text: str, start: int, end: int
    ) -> None:
        self._quoted, self._before, self._after = quoted, before, after
        self._text, self._start, self._end = text, start, end
        self.replaced = ""  # the source's words that an insertion stands for
        self.names: tuple[Name, ...] = ()  # those that its insertions give to pronouns

    @cached_property
    def _language(self) -> LanguageGuess:
        return language_around(self._text, self._start, self._end)

    def fault(self) -> str | None:
        """Why the gap may change the meaning, or None."""
        text, start, end = self._text, self._start, self._end
        is_inner = bool(self._before and self._after)
        if re.search(INSERTION, self._quoted):
            judged = judge_insertions(
                self._quoted, self._before, self._after, text, start, end, self._language
            )
            self.replaced = judged.replaced
            self.names = tuple(judged.names)
            if judged.fault:
                return judged.fault
            # A bracket that the quotation copies from the source is not left out.
            for own in judged.copied:
                text = text[:start] + text[start:end].replace(own, " " * len(own), 1) + text[end:]
            if not judged.leaves_out:
                return self._mark_fault(text[start:end]) if is_inner else None
        return self._omission_fault(text) if is_inner else None

    def _mark_fault(self, left_out: str) -> str | None:
        marks = set(fold_letters(GAP.sub("", self._quoted))) & set("?!")
        return None if marks <= set(fold_letters(left_out)) else CHANGES_MARK

    def _omission_fault(self, text: str) -> str | None:
        start, end = self._start, self._end
        left_out, language = text[start:end], self._language
        if fault := self._mark_fault(left_out):
            return fault
        if language.holds_negation(left_out):
            return HIDES_NEGATION
        if self._joins_speakers(left_out):
            return JOINS_SPEAKERS
        # Whole sentences may go. What remains is the end of the first and the start of the last.
        ends = list(sentence_ends(text, start, end))
        head = text[start : ends[0].start()] if ends else left_out
        tail = text[ends[-1].end() : end] if ends else ""
        for fragment in (head, tail):
            if fault := self._fragment_fault(fragment):
                return fault
        if language.matches("new_subject_pattern", tail if ends else head):
            return JOINS_SUBJECTS
        if ends and not language.knows_negations and any(map(str.isalnum, left_out)):
            return UNKNOWN_LANGUAGE
        resumes_mid_clause = bool(re.search(r"\w[ *_]*\n?[ *_]*\Z", tail.replace("\r", "")))
        if resumes_mid_clause and not closes_sentence(self._quoted):
            words, fillers = words_of(tail), language.words("fillers")
            if not all(fillers.length_at(words, at) for at in range(len(words))):
                return JOINS_SENTENCES
        return None

    def _fragment_fault(self, fragment: str) -> str | None:
        if "\ufffd" in fragment:
            return HIDES_UNREAD
        if has_digit(fragment):
            return HIDES_NUMBER
        if not (words := [word for word in words_of(fragment) if len(word) <= _LONGEST_WORD]):
            return None
        if not self._language.knows_qualifiers(fragment):
            return UNKNOWN_LANGUAGE
        lists = ((self._language.words(name), fault) for name, fault in _QUALIFIERS.items())
        if fault := next((fault for entries, fault in lists if entries.is_in(words)), None):
            return fault
        is_set_off = bool(re.fullmatch(r"(?s)\s*[,(—].*[,)—]\s*", fragment))
        if is_set_off and self._language.words("aside_openers").length_at(words, 0):
            return None
        return HIDES_SCOPE if self._language.matches("limit_pattern", fragment) else None

    def _joins_speakers(self, left_out: str) -> bool:
        """Whether the gap leaves or enters someone's speech, and the quotation does not show it."""
        if _SPEAKER.search(left_out):
            return True
        marks = list(_SPEECH_MARK.finditer(left_out))
        if not marks or _SPEECH_MARK.search(self._quoted):
            return False
        first = marks[0]
        leaves = first[0] in "”»」』’" or (
            first[0] in "\"'“" and not re.match(r"\w", left_out[first.end() :])
        )
        return leaves or len(marks) % 2 == 1
