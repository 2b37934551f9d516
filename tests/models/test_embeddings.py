import json
import os

import numpy as np
import onnx
import pytest
from scripted import Fail, ScriptedServer, hashed_vector
from support import lacking
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace

from greplore.errors import NotFoundError
from greplore.models import ModelError
from greplore.models.embeddings import load_embedder
from greplore.models.rerank import load_reranker


@pytest.mark.parametrize("spec", ["openai:e", "ollama:e"])
def test_an_endpoint_gives_unit_vectors_in_the_order_of_the_texts(spec):
    texts = [f"text number {number}" for number in range(70)]
    with ScriptedServer():
        vectors = load_embedder(spec).embed(texts)
    expected = np.array([hashed_vector(text) for text in texts])
    assert vectors.dtype == np.float32
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))


@pytest.mark.parametrize(
    "rows",
    [[[1, 0]], [[1, 0], [1]], [[1, 0, 0]] * 2, [[1, 0], [float("nan"), 0]], [[], []], Fail(400)],
)
def test_a_wrong_count_or_dimension_is_an_error(rows):
    with ScriptedServer() as server:
        embedder = load_embedder("openai:e")
        server.embed = lambda texts: [[3, 4]]
        assert embedder.embed(["a"])[0] == pytest.approx([0.6, 0.8])
        server.embed = lambda texts: rows
        with pytest.raises(ModelError):
            embedder.embed(["a", "b"])


def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    with pytest.raises(NotFoundError, match=r"model\.onnx"):
        load_embedder(str(tmp_path))
    with pytest.raises(NotFoundError, match="not a folder"):
        load_embedder(str(tmp_path / "absent"))


def test_any_function_is_a_reranker_if_it_scores_every_text():
    assert load_reranker(lambda query, texts: map(len, texts))("q", ["a", "bb"]) == [1, 2]
    with pytest.raises(ModelError, match="2 finite scores"):
        load_reranker(lambda query, texts: [1])("q", ["a", "b"])


@pytest.fixture
def real_model():
    if not os.environ.get("GREPLORE_TEST_EMBEDDER"):
        lacking("set GREPLORE_TEST_EMBEDDER to a model; see .ci/services/embeddings.sh")
    return os.environ["GREPLORE_TEST_EMBEDDER"]


def test_a_real_model_puts_paraphrases_together_whatever_the_batch(real_model):
    embedder = load_embedder(real_model)
    texts = ["My dog is ill.", "Interest rates rose. " * 900, "", "The puppy got sick.", "\udcff"]
    vectors = embedder.embed(texts)
    assert vectors.shape == (5, 384)
    assert vectors[0] @ vectors[3] > 0.5 > vectors[0] @ vectors[1]
    assert np.allclose(embedder.embed(texts[3:4])[0], vectors[3], atol=1e-4)


def test_an_embedding_model_is_refused_as_a_reranker(real_model):
    with pytest.raises(ModelError, match="not a cross-encoder"):
        load_reranker(real_model)("a query", ["a text"])


def test_a_cross_encoder_in_a_folder_scores_each_pair_in_order(tmp_path):
    # This graph's logit is the number of tokens in the pair's second text, less three.
    graph = """<ir_version: 9, opset_import: ["" : 18]>
    count (int64[b, t] token_type_ids) => (float[b, 1] logits)
        <int64[1] axes = {1}, float three = {3}> {
        types = Cast <to = 1> (token_type_ids)
        total = ReduceSum (types, axes)
        logits = Sub (total, three)
    }"""
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "model.onnx")
    tokenizer = Tokenizer(WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = Whitespace()
    tokenizer.save(tmp_path / "tokenizer.json")
    scores = load_reranker(str(tmp_path))("a long query", ["a b c", "a", "a " * 5000, "a b c d"])
    assert scores == pytest.approx([0.5, 0.1192, 1, 0.7311], abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"pooling_mode": "cls"}, [1, 0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0]),
        ({"pooling_mode": "mean"}, [1, 2]),
        ({"pooling_mode_mean_tokens": True}, [1, 2]),
        ({"pooling_mode": "max"}, [1, 1]),
        ({"pooling_mode_lasttoken": True}, [0, 1]),
        ({"pooling_mode": "weightedmean"}, None),
        ({"pooling_mode": ["cls", "mean"]}, None),
    ],
)
def test_both_forms_of_the_pooling_setting_are_read(tmp_path, settings, expected):
    # The vector of "a" is (1, 0), and that of "b" is (0, 1).
    graph = """<ir_version: 9, opset_import: ["" : 18]>
    embed (int64[b, t] input_ids) => (float[b, t, 2] tokens) <float[2, 2] table = {1, 0, 0, 1}> {
        tokens = Gather (table, input_ids)
    }"""
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "model.onnx")
    tokenizer = Tokenizer(WordLevel({"a": 0, "b": 1}, unk_token="a"))
    tokenizer.pre_tokenizer = Whitespace()
    tokenizer.save(tmp_path / "tokenizer.json")
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(settings))
    embedder, texts = load_embedder(str(tmp_path)), ["a b b", "a " * 9]
    if expected is None:
        with pytest.raises(ModelError, match="its pooling is"):
            embedder.embed(texts)
    else:
        assert np.allclose(embedder.embed(texts)[0], expected / np.linalg.norm(expected))
