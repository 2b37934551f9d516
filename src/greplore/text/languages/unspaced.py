"""The function words of Chinese, Japanese and Korean, which are not parted from other words."""

import re

from greplore.text.fold import fold

# Chinese and Japanese question words and particles, longest first.
CJK_STOP_WORDS = """为什么 怎么样 什么样 是什么 什么 怎么 怎样 如何 为何 哪些 哪个 哪里 哪儿 多少
    是否 请问 这个 那个 这些 那些 です ます 的 了 吗 呢 吧 是 在 和 与 被 谁 哪 の は が を に か
    """.split()  # noqa: SIM905
_STOP_WORD = "|".join(CJK_STOP_WORDS)
_KATAKANA = "[ァ-ヶｦ-ﾝ]+"

_KOREAN_QUESTION = "(?:어디|무엇|언제|누구|누가|어떻게|어떤|얼마나|왜)"
# Particles, and the endings of 하다 and 이다, which are written onto a noun in the same way.
_KOREAN_PARTICLE = """(?:(?:에서|에게|한테|께서|으로|부터|까지|처럼|보다|마다|이나|이란|이라는
    |에|로)[는도의만서]?|[이가을를은는과와의도만]|하[는고기다려면여지]|하려면
    |하나요|합니[다까]|했다|입니[다까]|인가요)$"""
# Some have one form after a syllable that ends in a consonant, and another after a vowel.
_AFTER_CONSONANT, _AFTER_VOWEL = "이을은과으", "가를는와"
_FINALS = 28  # Unicode orders syllables by their final consonant, with none first


def function_marks(folded: str, typed: str) -> list[int]:
    """For each character of a run, the length of the function word that it is in, or 0."""
    marks = [0] * len(folded)
    for found in re.finditer(_STOP_WORD, folded):
        marks[found.start() : found.end()] = [len(found[0])] * len(found[0])
    if _is_hangul(folded[-1:]):
        noun = len(korean_noun(folded))
        if re.fullmatch(_KOREAN_QUESTION, folded[:noun]) or re.fullmatch(_KOREAN_QUESTION, folded):
            noun = 0
        marks[noun:] = [len(folded) - noun] * (len(folded) - noun)
    elif re.search("[ぁ-ゖ]", folded):
        # Katakana folds to hiragana, but the カ of カメラ is no particle.
        for found in re.finditer(_KATAKANA, typed):
            start, end = (len(fold(typed[:at]).text) for at in found.span())
            marks[start:end] = [0] * (end - start)
    return marks


def korean_noun(word: str) -> str:
    """A Korean word without its particle. Any other text is given back whole."""
    if not _is_hangul(word[-1:]):
        return word
    found = re.compile(_KOREAN_PARTICLE, re.VERBOSE).search(word, 1)
    if not found:
        return word
    noun = word[: found.start()]
    ends_in_consonant = (ord(noun[-1]) - ord("가")) % _FINALS
    unfit = _AFTER_VOWEL if ends_in_consonant else _AFTER_CONSONANT
    return word if _is_hangul(noun[-1]) and found[0][0] in unfit else noun


def _is_hangul(char: str) -> bool:
    return "가" <= char <= "힣"
