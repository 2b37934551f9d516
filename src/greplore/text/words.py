"""Words: splitting folded text into them, their languages, and their stems."""

import threading
import unicodedata
from collections.abc import Sequence
from typing import Any

from greplore.text.chars import CJK, WORD, kind_of
from greplore.text.fold import char_table

# A longer run of letters is a hash or encoded data, and no index lists it as a word.
MAX_WORD_CHARS = 128

# Function words, folded. They tell a text's language, and weigh little in a query.
STOP_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "english": """a about after all also am an and any are as at be been before being between
            both but by can could did do does doing during each for from had has have having he
            her here hers him his how i if in into is it its many me might more most much must
            my no nor not of on or other our s shall she should so some such t than that the their
            them then there these they this those through to too under until up upon us very was
            we were what when where which while who whom whose why will with would you your""",
        "german": """aber als am an auch auf aus bei das dass dem den der des die ein eine einem
            einen einer er es fur hat ich im in ist mit nach nicht oder sich sie sind und vom von
            wann war warum was welche wer werden wie wird wo zu zum zur""",
        "french": """a au aux avec ce ces cette comment d dans de des du elle en est et il ils je
            l la le les mais ne nous ou par pas pour pourquoi qu quand que quel quelle qui quoi sa
            se ses son sont sur un une vous""",
        "spanish": """a al como con cual cuando de del donde el ella en es esta este fue ha la las
            lo los mas no para pero por que quien se son su sus un una y""",
        "italian": """a al alla che chi come con cosa da dei del della di dove e gli ha i il in la
            le ma nel non per perche quale quando si sono su un una""",
        "portuguese": """a ao as com como da das de do dos e ela ele em foi mais na nao no o onde
            os para por qual quando que quem sao se um uma""",
        "dutch": """aan als bij dat de die een en er het hij hoe ik in is maar met naar niet of ook
            op te van voor waar waarom wanneer was wat welke wie zijn""",
        "swedish": """ar att av de den det en ett for fran han har hon hur i inte jag med men nar
            och om pa som till vad var varfor vem vilken""",
        "russian": """а бы был была были в во где да для до его ее же за и из или их к как какой
            когда кто ли мы на не но о он она они от по почему с то у что это я""",
    }.items()
}
LANGUAGES = ("", *STOP_WORDS)
# Chinese and Japanese question words and particles, longest first.
CJK_STOP_WORDS = """为什么 怎么样 什么样 是什么 什么 怎么 怎样 如何 为何 哪些 哪个 哪里 哪儿 多少
    是否 请问 这个 那个 这些 那些 です ます 的 了 吗 呢 吧 是 在 和 与 被 谁 哪 の は が を に か
    """.split()  # noqa: SIM905
_SCRIPT_LANGUAGES = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
}
_ONLY_WORDS = bytes(code if chr(code).isalnum() else 0x20 for code in range(256))
_stemmers = threading.local()  # a stemmer has state, so each thread has its own


def split_words(folded: str) -> list[str]:
    """A folded text's words, without its CJK characters."""
    if folded.isascii():
        return folded.encode().translate(_ONLY_WORDS).decode().split()
    return char_table("search", True).words(folded)


def runs(folded: str) -> list[tuple[int, str]]:
    """Split a short folded text into runs of one kind: WORD, CJK or 0 for the rest."""
    return char_table("search", True).runs(folded)


def is_word_char(char: str) -> bool:
    return char.isalnum() if char.isascii() else kind_of(char) == WORD


def language_of(words: Sequence[str]) -> str:
    """The language with the most function words here. Empty if none has any."""
    present = set(words)
    counts = {language: len(stops & present) for language, stops in STOP_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ""


def stemming_languages(word: str, latin: Sequence[str]) -> Sequence[str]:
    """Other scripts name a word's language; for Latin ones the caller must know."""
    script = "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    if script == "LATIN":
        return [language for language in latin if language != "russian"]
    return [_SCRIPT_LANGUAGES[script]] if script in _SCRIPT_LANGUAGES else []


def stems(words: Sequence[str], language: str) -> list[str]:
    stemmer: Any = getattr(_stemmers, language, None)
    if stemmer is None:
        from Stemmer import Stemmer

        stemmer = Stemmer(language, 0)
        setattr(_stemmers, language, stemmer)
    return list(stemmer.stemWords(words))


def unit_spans(folded: str) -> tuple[list[int], list[int]]:
    """The starts and ends of a folded text's words and of its single CJK characters."""
    return char_table("search", True).unit_spans(folded)


def index_terms(folded: str) -> list[str]:
    """What an index lists of a short folded text: words, and pairs of CJK characters."""
    terms = []
    for kind, run in runs(folded):
        if kind == CJK:
            terms += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif kind == WORD:
            terms.append(run)
    return terms
