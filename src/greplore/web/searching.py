"""Search and verify. They reply with what the commands print for `--json`."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from greplore.backend import View
from greplore.search.highlight import highlighter
from greplore.search.request import (
    DEFAULT_BUDGET,
    DEFAULT_LIMIT,
    DEFAULT_SIMILARITY,
    MAX_BUDGET,
    MAX_CONTEXT,
    MAX_LIMIT,
    MAX_OFFSET,
    Request,
)
from greplore.search.result import SearchResult
from greplore.verify import Verification
from greplore.web.layout import layout_of
from greplore.web.marks import marks_of
from greplore.web.pins import pin_of
from greplore.web.replies import Body, Json, Place
from greplore.web.service import Served, take_turn

# One client must not hold a thread for longer by asking.
MAX_TIMEOUT_SECONDS = 60

router = APIRouter(prefix="/api", tags=["search"], dependencies=[Depends(take_turn)])


class SearchQuery(BaseModel):
    """The parameters of a search, as `Corpus.search` takes them."""

    q: list[str] = Field(description="The query. Repeat it to find any of several phrases")
    mode: Literal["auto", "phrase", "regex", "fuzzy", ""] = "auto"
    collection: list[Place] = Field([], description="Only this folder. It may be repeated")
    glob: list[str] = Field([], description="Only files that match; ! leaves out")
    since: str | None = Field(None, examples=["2026-03-01", "7d"])
    until: str | None = None
    where: list[str] = Field([], description="Front matter, as FIELD=VALUE")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    budget: int = Field(DEFAULT_BUDGET, ge=1, le=MAX_BUDGET)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    context: int | None = Field(None, ge=0, le=MAX_CONTEXT)
    case_sensitive: bool = False
    similarity: float = Field(DEFAULT_SIMILARITY, gt=0, le=1)
    explain: bool = Field(False, description="Give the parts of each score")
    files_with_matches: bool = False
    retrieval: Literal["lexical", "vector", "fused"] | None = None
    timeout: float | None = Field(None, ge=0, le=MAX_TIMEOUT_SECONDS)
    highlight: bool = Field(False, description="Add the ranges that match, a pin and a layout")


class VerifyBody(Body):
    """A text to check against the sources."""

    text: str = Field(description="An answer that holds quotations")
    collection: Place | list[Place] | None = None
    cited_only: bool = False
    strict: bool = Field(False, description="Count citations, cited code and figures too")
    fix: bool = Field(False, description="Also give the text mended, as `fixed`")
    timeout: float | None = Field(None, ge=0, le=MAX_TIMEOUT_SECONDS)
    highlight: bool = Field(False, description="Add what it takes to mark up the text")


@router.get("/search", response_model=SearchResult)
def search(service: Served, asked: Annotated[SearchQuery, Query()]) -> Json:
    """Ranked, cited passages."""
    query = asked.q[0] if len(asked.q) == 1 else asked.q
    # A form sends a field that was left blank as empty.
    given = asked.model_dump(exclude={"q", "highlight"}, exclude_none=True)
    options: dict[str, Any] = {name: v for name, v in given.items() if v not in ("", [])}
    result = service.corpus.search(query, **options)
    reply = result.to_dict()
    if asked.highlight:
        matching = {n: options[n] for n in ("mode", "case_sensitive", "similarity") if n in options}
        highlight = highlighter(Request(query=query, **matching), result)
        for passage in reply["passages"]:
            passage["highlights"] = highlight(passage["text"])
        service.corpus._with_view(lambda view: _lay_out(view, reply["passages"]))
    return Json(reply)


@router.post("/verify", response_model=Verification)
def verify(service: Served, asked: VerifyBody) -> Json:
    """Check a text's quotations, citations, cited code and figures against the sources."""
    result = service.corpus.verify(
        asked.text,
        collection=asked.collection or None,
        cited_only=asked.cited_only,
        strict=asked.strict,
        fix=asked.fix,
        timeout=asked.timeout,
    )
    reply = result.to_dict()
    if asked.highlight:
        reply |= marks_of(service.corpus, asked.text, reply)
    return Json(reply)


def _lay_out(view: View, passages: list[dict[str, Any]]) -> None:
    """Add what a page needs to set each passage, and to find it again."""
    for passage in passages:
        text, offset = passage["text"], passage["offset"]
        passage["pin"] = pin_of(text, offset, passage["match"][0])
        if document := view.find_document(passage["path"]):
            passage["layout"] = asdict(layout_of(document, offset, len(text), sections=False))
