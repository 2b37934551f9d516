"""Links from citations to a site."""

import pytest
from starlette.testclient import TestClient

from greplore import Corpus, GreploreError
from greplore.web import create_app

PAGE = """\
Preface quince.

# Get *started*: `my_app` & [more](https://example.com)!

First medlar.

## Options

```sh
# Options
```

## Options

Second damson.

## _Own_ name {#chosen}

Third sloe.

## Café 生姜

Fourth bullace.
"""
TEMPLATE = "https://example.com/{route}#{anchor}"


@pytest.mark.parametrize(
    ("words", "ending"),
    [
        ("Preface quince", ""),
        ("First medlar", "#get-started-my_app--more"),
        ("Second damson", "#options-1"),
        ("Third sloe", "#chosen"),
        ("Fourth bullace", "#caf%C3%A9-%E7%94%9F%E5%A7%9C"),
    ],
)
def test_every_door_links_to_the_heading(words, ending):
    corpus = Corpus.from_documents({"a b/c#.mdx": PAGE}, base_url=TEMPLATE)
    [quote] = corpus.verify(f'"{words}"').quotes
    client = TestClient(create_app(corpus), base_url="http://localhost")
    asked = {"path": quote.path, "start_line": quote.start_line}
    assert {
        quote.url,
        corpus.search(words).passages[0].url,
        corpus.search(words, mode="phrase").passages[0].url,
        corpus.read(**asked).url,
        client.get("/api/read", params=asked).json()["url"],
    } == {f"https://example.com/a%20b/c%23{ending}"}


def test_a_template_takes_the_first_name_with_a_value():
    pages = {"a/index.md": "tea", "b.md": "---\nslug: /tea?x\n---\ntea"}
    corpus = Corpus.from_documents(pages, base_url="/{fields.slug|route}?l={line}&p={path}")
    found = {passage.url for passage in corpus.search("tea", mode="phrase").passages}
    assert "/a?l=1&p=a/index.md" in found and any(url.startswith("/tea%3Fx?") for url in found)
    with pytest.raises(GreploreError, match='Did you mean "anchor"'):
        Corpus.from_documents(pages, base_url="/{anchr}")


def test_a_function_decides():
    corpus = Corpus.from_documents(
        {"a.md": "# Tea {#t}\nGreen.", "b.txt": "Green."},
        base_url=lambda place: place.heading and f"{place.stem}/{place.heading}/{place.anchor}",
    )
    assert {passage.url for passage in corpus.search("green").passages} == {"a/Tea/t", None}
