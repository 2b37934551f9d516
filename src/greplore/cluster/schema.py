"""The three indexes of a corpus, and the fields of their documents."""

from base64 import b64encode
from collections.abc import Iterable
from typing import NamedTuple, Self

from pyroaring import BitMap

from greplore.backend import WINDOW_K1
from greplore.cluster.client import ClusterClient, ClusterError, Json

# Raise this with any change to the fields, to the catalog, or to how text is folded.
FORMAT = 1
# An extent's documents all lie on one shard, picked by one of this many routing keys.
ROUTING_KEYS = 1024

# A window has this term if it holds a word too long to list.
UNLISTED = "#"
# Before a term, this marks it as a part of an identifier.
PART = "^"

_SIMILARITY = {
    # OpenSearch's own BM25 counts hidden and deleted documents. These two use only the document.
    "saturated": {
        "type": "scripted",
        "script": {
            "source": f"query.boost * doc.freq * {1 + WINDOW_K1} / (doc.freq + {WINDOW_K1})"
        },
    },
    "counted": {"type": "scripted", "script": {"source": "query.boost * doc.freq"}},
}
_ANALYSIS = {
    "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 8192}},
    "filter": {"pairs": {"type": "ngram", "min_gram": 1, "max_gram": 2}},
    "analyzer": {
        "spaces": {"tokenizer": "spaces"},
        "pairs": {"tokenizer": "spaces", "filter": ["pairs"]},
        "counts": {"tokenizer": "spaces", "filter": ["delimited_term_freq"]},
    },
}


def _terms(analyzer: str, similarity: str) -> Json:
    field = {"type": "text", "index_options": "freqs", "norms": False}
    return field | {"analyzer": analyzer, "similarity": similarity}


def _column(kind: str) -> Json:
    return {"type": kind, "doc_values": True} | ({} if kind == "binary" else {"index": False})


_STORED = {"type": "object", "enabled": False}
_TEXT_FIELDS = {
    "extent": {"type": "integer"},
    "page": _STORED,
    # The rest are a window's. `extents` says what they hold.
    "words": _terms("spaces", "saturated"),
    "letters": _terms("pairs", "saturated"),
    "names": _terms("spaces", "saturated"),
    "path": _column("keyword"),
    "kind": _column("byte"),
    "span": _column("long"),
    "marks": _column("long"),
    "folded": _column("binary"),
    "read": _column("binary"),
    "edits": _column("integer"),
}
_TERM_FIELDS = {
    "extent": {"type": "integer"},
    "counts": _terms("counts", "counted"),
    "blocks": _column("integer"),
    "repeats": _terms("counts", "counted"),
    "names": {"type": "keyword"},
    "vocabulary": _column("keyword") | {"eager_global_ordinals": True},
}
_CATALOG_FIELDS = {"sync": {"type": "long"}}
# The index of term counts is about this much smaller than that of the text.
_TEXT_SHARDS_PER_TERM_SHARD = 8


class Indexes(NamedTuple):
    """The names of one corpus's indexes."""

    text: str  # pages and windows
    terms: str  # for each extent, the count of each term
    catalog: str

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(name, f"{name}.terms", f"{name}.catalog")


def routing_of(extent: int) -> str:
    return str(extent % ROUTING_KEYS)


def of_extents(extents: Iterable[int]) -> Json:
    """A query for the documents of these extents. A list could name only 65,536."""
    bitmap = BitMap(extents)
    if not bitmap:
        return {"match_none": {}}
    if bitmap.max() - bitmap.min() + 1 == len(bitmap):
        return {"range": {"extent": {"gte": bitmap.min(), "lte": bitmap.max()}}}
    bitmap.run_optimize()
    return {"terms": {"extent": [b64encode(bitmap.serialize()).decode()], "value_type": "bitmap"}}


def other_format(client: ClusterClient, found: object) -> ClusterError:
    return ClusterError(
        f"{client.address} has format {found}, and this greplore has format {FORMAT}. "
        "Use the greplore that made it, or sync to a new name."
    )


def missing_indexes(client: ClusterClient) -> list[str]:
    """Those of a corpus's indexes that do not exist. Raises if another program made one."""
    missing = []
    for name in Indexes.of(client.address.name):
        try:
            found = client.request("GET", f"/{name}/_mapping")
        except ClusterError as error:
            if error.kind != "index_not_found_exception":
                raise
            missing.append(name)
            continue
        version = found.get(name, {}).get("mappings", {}).get("_meta", {}).get("greplore")
        if version is None:
            raise ClusterError(
                f'The cluster has an index or alias "{name}" that greplore did not make, so '
                "nothing was changed. Use another name in the URL."
            )
        if version != FORMAT:
            raise other_format(client, version)
    return missing


def create_index(client: ClusterClient, name: str, shards: int, replicas: int) -> None:
    names = Indexes.of(client.address.name)
    mappings: Json = {"_meta": {"greplore": FORMAT}, "dynamic": False}
    settings: Json = {"refresh_interval": -1, "similarity": _SIMILARITY, "analysis": _ANALYSIS}
    if name == names.text:
        mappings |= {"properties": _TEXT_FIELDS, "_source": {"includes": ["page"]}}
    elif name == names.terms:
        mappings |= {"properties": _TERM_FIELDS, "_source": {"enabled": False}}
        shards = -(-shards // _TEXT_SHARDS_PER_TERM_SHARD)
        settings["max_regex_length"] = 100_000
    else:
        mappings["properties"], shards = _CATALOG_FIELDS, 1
    settings |= {"number_of_shards": shards} | _copies(names, name, replicas)
    try:
        client.request("PUT", f"/{name}", {"settings": settings, "mappings": mappings})
    except ClusterError as error:
        if error.kind != "resource_already_exists_exception":  # another part's sync was first
            raise


def set_replicas(client: ClusterClient, replicas: int) -> None:
    names = Indexes.of(client.address.name)
    for name in names:
        client.request("PUT", f"/{name}/_settings", _copies(names, name, replicas))


def shard_count(client: ClusterClient) -> int:
    name = client.address.name
    settings = client.request("GET", f"/{name}/_settings")[name]["settings"]
    return int(settings["index"]["number_of_shards"])


def _copies(names: Indexes, name: str, replicas: int) -> Json:
    """As many as there are nodes for. Every query needs the two small indexes, so they get one."""
    return {"auto_expand_replicas": f"0-{replicas if name == names.text else max(replicas, 1)}"}
