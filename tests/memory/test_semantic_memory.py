import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from support import lacking

from greplore import Memory
from greplore.models import ModelError

SUBJECTS = [("car", "automobile"), ("dog", "puppy"), ("tea", "oolong")]


class Subjects:
    """One dimension for each subject."""

    name = "subjects"

    def __init__(self, padding=0):
        self.seen, self.is_down, self.padding = [], False, padding

    def embed(self, texts):
        if self.is_down:
            raise ModelError("The server is down.")
        self.seen += texts
        rows = [[any(w in text for w in words) for words in SUBJECTS] for text in texts]
        return np.pad(np.array(rows, np.float32), ((0, 0), (0, self.padding)))


@pytest.fixture
def folder(memory):
    for text in ("My automobile is red.", "The car park is full.", "A puppy, ticket #41."):
        memory.add(text)
    return memory.folder


def texts(memory, query, **options):
    return [passage.text for passage in memory.recall(query, **options).passages]


def test_each_retrieval_is_exposed(folder):
    memory = Memory(folder, embedder=Subjects())
    assert texts(memory, "car", retrieval="lexical") == ["The car park is full."]
    assert texts(memory, "car") == ["The car park is full.", "My automobile is red."]
    assert texts(memory, "dog", retrieval="vector") == ["A puppy, ticket #41."]
    assert texts(memory, "tea") == []


def test_an_identifier_wins_over_embeddings_and_the_reranker(folder):
    memory = Memory(folder, embedder=Subjects(), reranker=lambda _, all: ["red" in t for t in all])
    assert texts(memory, "car")[0] == "My automobile is red."
    assert texts(memory, "car #41")[0] == "A puppy, ticket #41."


def test_vectors_are_cached_by_dimension(folder):
    Memory(folder, embedder=Subjects()).recall("car")
    same, wider = Subjects(), Subjects(padding=2)
    assert texts(Memory(folder, embedder=same), "dog") == texts(
        Memory(folder, embedder=wider), "dog"
    )
    assert (len(same.seen), len(wider.seen)) == (1, 4)


def test_recall_stays_lexical_when_the_model_is_down(folder):
    embedder = Subjects()
    embedder.is_down = True
    result = Memory(folder, embedder=embedder).recall("car")
    assert [passage.text for passage in result.passages] == ["The car park is full."]
    assert "lexical" in result.warnings[0] and not result.complete


def test_forget_removes_vectors_even_with_embeddings_off(folder, cache_dir):
    [passage] = Memory(folder, embedder=Subjects()).recall("dog").passages
    Memory(folder).forget(passage.memory_id)
    [file] = cache_dir.rglob("*.sqlite")
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (2,)


def test_a_real_model_finds_a_paraphrase(folder):
    if not (name := os.environ.get("GREPLORE_TEST_EMBEDDER")):
        lacking("set GREPLORE_TEST_EMBEDDER to an embedding model")
    memory = Memory(folder, embedder=name)
    assert texts(memory, "what colour is the vehicle that I own?")[0] == "My automobile is red."
    assert texts(memory, "quantum chromodynamics") == []


def test_a_turn_is_found_by_meaning_within_the_filters(memory):
    for name, at in (("old", "2020-01-01"), ("new", "2024-01-01")):
        turns = [{"role": "user", "content": text} for text in ("An oolong, please.", "", "Bye.")]
        memory.add_conversation(name, turns, at=at)
    [passage] = Memory(memory.folder, embedder=Subjects()).recall("tea", until="2021").passages
    assert (passage.memory_id, passage.text) == ("old", "An oolong, please.")


def test_forget_removes_the_vectors_of_earlier_wording(memory, cache_dir):
    memory = Memory(memory.folder, embedder=Subjects())
    note = memory.add("A dog.")
    for text in ("A puppy.", "A car."):
        memory.recall("dog")
        memory.edit(note, text)
    Memory(memory.folder).forget(note)
    with closing(sqlite3.connect(*cache_dir.rglob("*.sqlite"))) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (0,)
