import inspect
import json
from functools import partial
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp_support import follow
from support import write_files

from greplore import Corpus, GreploreError, Toolbox
from greplore.tools import Call, render_result, tool

pytestmark = pytest.mark.both

FILES = {
    "tcm/sun/diet.txt": "Ginger warms the stomach.\n\nIn 1984 nobody ate 7 plums.\n",
    "en/kempis/book.md": "---\nrating: 5\n---\n# One\nGinger is a root.\n",
}


@pytest.fixture
def box(make_corpus):
    return Toolbox(make_corpus(FILES))


def collections_of(toolbox):
    toolbox.corpus.warm()
    return toolbox.specs()[0].parameters["properties"]["collection"].get("enum")


def test_schemas_are_valid_flat_and_small(box):
    schemas = box.anthropic_schemas()
    for schema in schemas:
        Draft202012Validator.check_schema(schema["input_schema"])
    text = json.dumps(schemas)
    assert len(text) < 6000 and "$ref" not in text and "anyOf" not in text
    assert [s["function"]["parameters"] for s in box.openai_schemas()] == [
        s["input_schema"] for s in schemas
    ]


def test_collection_enum_follows_the_folder_while_there_are_few(box, root):
    assert collections_of(box) == ["en", "en/kempis", "tcm", "tcm/sun"]
    write_files(root, {"new/a.txt": "x"})
    assert "new" in collections_of(box)
    write_files(root, {f"many/{n}/a.txt": "x" for n in range(60)})
    assert collections_of(box) is None


def test_a_restricted_corpus_names_only_its_own_collections(box):
    assert collections_of(Toolbox(box.corpus.restrict(["tcm"]))) == ["tcm", "tcm/sun"]


@pytest.mark.parametrize("limit", [1, "1", 1.0, "1.0", " 1 "])
def test_numbers_are_read_as_models_write_them(box, limit):
    reply = box.call("knowledge_search", {"query": "ginger", "limit": limit, "mode": None})
    assert len(reply.passages) == 1


def test_a_number_is_a_query_and_json_text_is_arguments(box):
    assert "In 1984" in box.call("knowledge_search", {"query": 1984}).text
    assert "In 1984" in box.call("knowledge_search", '{"query": "plums"}').text


def test_search_filters_reach_the_search(box):
    for narrowing in ({"collection": "kempis"}, {"glob": "*.md"}, {"where": "rating>=4"}):
        reply = box.call("knowledge_search", {"query": "ginger", **narrowing})
        assert [p.path for p in reply.passages] == ["en/kempis/book.md"]
    assert not box.call("knowledge_search", {"query": "ginger", "since": "2999"}).passages


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("knowledge_serch", {}, 'Did you mean "knowledge_search"'),
        ("knowledge_search", {}, "needs query"),
        ("knowledge_search", "{broken", "not valid JSON"),
        ("knowledge_search", {"query": "x", "limt": 3}, 'Did you mean "limit"'),
        ("knowledge_search", {"query": "x", "limit": 1.5}, "limit must be a whole number"),
        ("knowledge_search", {"query": "x", "limit": True}, "limit must be a whole number"),
        ("knowledge_search", {"query": "x", "mode": "vector"}, "auto, phrase, regex, fuzzy"),
        ("knowledge_search", {"query": "x", "collection": "sunn"}, 'Did you mean "tcm/sun"'),
        ("outline", {"path": "tcm/sun/deit.txt"}, 'Did you mean "tcm/sun/diet.txt"'),
        ("outline", {"path": "tcm"}, "is a folder"),
        ("list_directory", {"path": "tcm/sun/diet.txt"}, "is a file"),
        ("read_file_lines", {"path": "tcm/sun/diet.txt", "startLine": 9}, "ends at line 3"),
        ("search_in_file", {"path": "a", "pattern": "(", "isRegex": True}, "unset isRegex"),
    ],
)
def test_a_wrong_call_says_what_to_do(box, name, arguments, advice):
    reply = box.call(name, arguments)
    assert reply.is_error and advice in reply.text


ANY_BOX = Toolbox(Corpus.from_documents(FILES), max_bytes=1000)
PLAUSIBLE = st.sampled_from([*FILES, "ginger", "a", ".", "", "\ud800", "x" * 20_000, "[", 10**400])
SCALARS = st.one_of(PLAUSIBLE, st.integers(-3, 5), st.none(), st.booleans(), st.floats(), st.text())


@settings(max_examples=400)
@given(st.data())
def test_no_arguments_crash_a_tool(data):
    name = data.draw(st.sampled_from(ANY_BOX.names))
    schema = ANY_BOX[name].parameters
    searches = st.lists(st.fixed_dictionaries({"path": PLAUSIBLE, "pattern": SCALARS}))
    values = {n: searches if n == "searches" else SCALARS for n in schema["properties"]}
    required = {n: values.pop(n) for n in schema.get("required", ())}
    text = ANY_BOX.call(name, data.draw(st.fixed_dictionaries(required, optional=values))).text
    assert 0 < len(text.encode()) < 1000 and f"{name} failed" not in text


def test_an_empty_search_says_why(box):
    text = box.call("knowledge_search", {"query": "gingerr zzqx", "mode": "phrase"}).text
    assert "No matches (2 files searched)" in text and "Found nowhere" in text and "Try" in text


@pytest.mark.parametrize("max_bytes", [1000, 10_000])
@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_search_continues_to_every_passage_once(make_corpus, mode, max_bytes):
    files = {f"{'深' * 40}/{n:02}.txt": f"{'甘草' * 140} ginger {n}\n" for n in range(45)}
    box = Toolbox(make_corpus(files), max_bytes=max_bytes)
    replies = list(follow(box, "knowledge_search", query="ginger", mode=mode, limit=100))
    assert sorted(p.path for r in replies for p in r.passages) == sorted(files)
    for reply in replies:
        for passage in reply.passages:
            assert "ginger" in passage.text and passage.text in reply.text
            assert files[passage.path][passage.offset :].startswith(passage.text)


def test_a_passage_seen_before_is_only_cited(box):
    read = box.call("read_file_lines", {"path": "tcm/sun/diet.txt"})
    reply = box.call("knowledge_search", {"query": "ginger"}, seen=read.passages)
    assert [p.path for p in reply.repeated] == ["tcm/sun/diet.txt"]
    assert [p.path for p in reply.passages] == ["en/kempis/book.md"]
    assert "(shown before)" in reply.text and "warms" not in reply.text


def test_the_renderer_is_the_tools_own(box):
    rendered = render_result(box.corpus.search("ginger"))
    assert rendered == box.call("knowledge_search", {"query": "ginger"})


def test_verify_quotes_puts_failures_first_and_continues(box):
    good = '"Ginger warms the stomach" [tcm/sun/diet.txt:1]\n'
    text = box.call("verify_quotes", {"text": good + '"Ginger warms the whole stomach"'}).text
    assert text.index("near") < text.index("exact") and "[tcm/sun/diet.txt:1]" in text
    assert "misattributed" in box.call("verify_quotes", {"text": good, "collection": "en"}).text

    call, count = ("verify_quotes", {"text": good * 400}), 0
    while call:
        reply = box.call(*call)
        assert len(reply.text) < 10_000
        assert not reply.next_call or 'repeat this call with {"offset": ' in reply.text
        call, count = reply.next_call, count + reply.text.count('exact: "')
    assert count == 400


def test_a_function_becomes_a_tool():
    @tool(read_only=True)
    def price(item: Annotated[str, "Its name"], count: int = 2, unit: Literal["a", "b"] = "a"):
        """What it
        costs."""
        return {"item": item, "total": 3 * count}

    box = Toolbox(tools=[price])
    [schema] = box.anthropic_schemas()
    assert schema["description"] == "What it costs."
    assert schema["input_schema"]["properties"]["count"] == {"type": "integer", "default": 2}
    assert list(inspect.signature(box.functions()["price"]).parameters) == ["item", "count", "unit"]
    assert json.loads(box.functions()["price"]("tea", count="4")) == price("tea", 4)


def test_a_users_tool_is_cut_to_size_and_may_crash(box):
    def flood(text: str, call: Call):
        return text * call.max_bytes

    def crash():
        raise OSError("/secret/place")

    def look(corpus, query: str):
        return corpus.search(query)

    own = Toolbox(tools=[flood, crash, partial(look, box.corpus)])
    text = own.call("flood", {"text": "姜"}).text
    assert len(text.encode()) < 10_000 and "more bytes were cut" in text
    assert own.call("crash").is_error and "secret" not in own.call("crash").text
    assert len(own.call("look", {"query": "ginger"}).passages) == 2


def test_a_function_that_cannot_be_a_tool_is_refused():
    def either(value: int | str): ...

    for function in (either, lambda: None):
        with pytest.raises(GreploreError):
            tool(function)
