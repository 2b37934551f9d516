import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from greplore import Corpus
from greplore.index.cache import erase_cached_file

WORDS = ["lamp", "oil", "wick", "parseHeader", "灯油", "灯芯", "naïve", "x1", "the"]
SHAPES = {
    "md": "---\nauthor: {secret}\n---\n# {secret} {word}\n\n{text} get{secret} {cjk}",
    "html": "<title>{secret}</title><h1>{secret} {word}</h1><p>{text} <b>{secret}</b> {cjk}</p>",
    "txt": "{secret}\n\n" + "{cjk}，" * 300 + "{text}",
}


def secret(number):
    return f"Xyzzy{'abcdefghijkl'[number]}q", chr(0x7530 + number) + chr(0x8D30 + number)


def results(corpus):
    queries = [(word, mode) for word in WORDS for mode in ("auto", "phrase", "fuzzy")]
    return [corpus.search(query, mode=mode).passages for query, mode in queries]


def traces(cache_dir, number):
    data = b"".join(path.read_bytes() for path in cache_dir.rglob("*.segment"))
    forms = [form for text in secret(number) for form in (text, text.lower())]
    return [f for f in forms for codec in ("utf-8", "utf-16-le") if f.encode(codec) in data]


@pytest.fixture
def names(make_corpus, request):
    chance, files = random.Random(getattr(request, "param", 0)), {}
    for number in range(12):
        suffix, shape = list(SHAPES.items())[number % 3]
        text = " ".join(chance.choices(WORDS, k=chance.choice([1, 30, 900])))
        word, cjk = secret(number)
        files[f"{number}.{suffix}"] = shape.format(secret=word, cjk=cjk, word="lamp", text=text)
    make_corpus(files).warm()
    return list(files)


@pytest.mark.parametrize("names", range(3), indirect=True)
def test_an_erased_file_leaves_nothing_and_the_others_are_not_read_again(names, root, cache_dir):
    segments, corpus = set(cache_dir.rglob("*.segment")), Corpus(root)
    for number in (0, 4, 11):
        assert traces(cache_dir, number)
        (root / names[number]).unlink()
        erase_cached_file(root / names[number])
        assert not traces(cache_dir, number)
        assert set(cache_dir.rglob("*.segment")) == segments, "erasing lacks a new section"
    assert results(corpus) == results(Corpus(root, cache=False))


def test_files_that_are_erased_at_once_all_stay_erased(names, root, cache_dir):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(erase_cached_file, [root / name for name in names[:8]]))
    assert [number for number in range(12) if traces(cache_dir, number)] == [8, 9, 10, 11]
