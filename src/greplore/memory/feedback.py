"""Pseudo-relevance feedback: the words that the best turns use for the question's subject.

People come back to a subject over many conversations, and seldom in the words of a later question.
"""

import math
from collections import Counter
from collections.abc import Iterable

from greplore.backend import Forms
from greplore.search.expand import languages_of
from greplore.search.query import parse_query
from greplore.search.rank import Ranker

_WORDS = 20
# Only so much of each turn is read, and so many of its terms are looked up.
_OPENING_CHARS = 1000
_MAX_LOOK_UPS = 150


def related_words(best: Iterable[tuple[str, float]], ranker: Ranker) -> dict[str, float]:
    """Folded and weighted, from texts with their scores. Each is rare, but in several files."""
    support: Counter[str] = Counter()
    is_word, languages = {}, languages_of(ranker.statistics)
    for text, score in best:
        terms = dict.fromkeys(parse_query(text[:_OPENING_CHARS], languages).sequence)
        for term in terms:
            if not term.is_minor and (term.place or (len(term.text) > 2 and term.text.isalpha())):
                support[term.text] += round(1000 * score)
                is_word[term.text] = term.place is None
    common = dict(support.most_common(_MAX_LOOK_UPS))
    forms = [Forms(words=(word,)) if is_word[word] else Forms(texts=(word,)) for word in common]
    weights = {
        word: score * math.log((ranker.statistics.file_count + 1) / (found.files + 0.5))
        for (word, score), found in zip(
            common.items(), ranker.searcher.frequencies(forms), strict=True
        )
        if found.files > 1 and score
    }
    chosen = sorted(weights, key=lambda word: (-weights[word], word))[:_WORDS]
    return {word: weights[word] / weights[chosen[0]] for word in chosen}
