"""Words whose loss or addition reverses a sentence."""

import re

from greplore.text.fold import fold
from greplore.text.words import language_of, unit_spans

# Folded for search, so without accents.
_WORDS = frozenset(
    """no not never none nor neither nothing nobody nowhere noone cannot without nay naught nought
    nevermore hardly scarcely barely non dont doesnt didnt isnt wasnt arent werent couldnt wouldnt
    shouldnt hasnt havent hadnt aint
    nicht nichts nie niemals niemand nirgends nirgendwo kein keine keinem keinen keiner keines
    keineswegs nein ohne weder
    ne pas jamais rien aucun aucune nul nulle ni sans guere
    nunca jamas nada nadie ningun ninguna ninguno tampoco
    niente nulla nessun nessuno nessuna senza neanche nemmeno neppure
    nao nem nenhum nenhuma ninguem sem
    niet niets geen nooit nergens zonder
    inte ikke aldrig aldri ingen inget ingenting utan uden uten
    nigdy bez nikdy neni degil yok asla hic tidak bukan jangan tanpa khong
    nec neque nihil numquam nemo
    не ни нет никогда никто ничто ничего нигде нельзя без немає ні ніколи
    δεν μη μην οχι ου ουκ ουχ ουτε
    لا لم لن ليس ليست ولا ولم بدون نیست לא אין ולא בלי नहीं न मत बिना 안""".split()  # noqa: SIM905
)
# These are everyday words in another language.
_ONLY_IN = {
    "spanish": {"sin"},
    "french": {"point", "personne"},
    "italian": {"mai"},
    "swedish": {"ej"},
}
_CONTRACTED = re.compile(r"n ?'t\b|\bn'[aeiouyh]|\bne'er\b")
_UNSPACED = re.compile(
    "[不没无非未勿莫毋弗否别甭冇唔]|な[いくし]|なかっ|なけれ|ません|ず[、。に]|[않없못]|아[니닌님닙]|ไม่"
)
NEGATING_PREFIXES = ("non", "un", "in", "im", "ir", "il", "dis", "anti", "mis", "a", "не")
NEGATING_SUFFIXES = ("less", "free", "n't", "'t")


def holds_negation(text: str, context: str = "") -> bool:
    """`context` is text around it, which tells its language."""
    folded = fold(text)
    if _CONTRACTED.search(folded.text) or _UNSPACED.search(folded.text):
        return True
    words = set(_words(folded.text)) | set(text.split())
    language = language_of(_words(fold(f"{context} {text}").text))
    if language == "portuguese":
        words.discard("no")  # "in the"
    return not (words.isdisjoint(_WORDS) and words.isdisjoint(_ONLY_IN.get(language, ())))


def _words(folded: str) -> list[str]:
    return [folded[start:end] for start, end in zip(*unit_spans(folded), strict=True)]
