"""Tools over the whole corpus: search it, and check quotations against it."""

from typing import TYPE_CHECKING, Annotated, Literal

from greplore.corpus import Corpus
from greplore.errors import NotFoundError
from greplore.search.request import DEFAULT_LIMIT, check_range
from greplore.search.result import SearchResult
from greplore.tools.browse import MAX_COUNT
from greplore.tools.paths import globs_in, readable, relative
from greplore.tools.render import passage_budget
from greplore.tools.reply import Call, ReplyBuilder, ToolReply

if TYPE_CHECKING:
    from greplore.verify import Claim, Quote


def knowledge_search(
    corpus: Corpus,
    call: Call,
    query: Annotated[str, 'A question, keywords or a "quoted phrase"'],
    collection: str | None = None,
    mode: Literal["auto", "phrase", "regex", "fuzzy"] = "auto",
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
    glob: str | None = None,
    since: Annotated[str | None, "2026-03-01 or 7d"] = None,
    where: Annotated[str | None, "Front matter, as rating>=4"] = None,
) -> SearchResult:
    """Search all the files for ranked, cited passages. Start here."""
    return corpus.search(
        query,
        collection=_collection(corpus, collection),
        mode=mode,
        limit=limit,
        offset=offset,
        budget=passage_budget(call),
        glob=globs_in(glob),
        since=since,
        where=where,
    )


def verify_quotes(
    corpus: Corpus,
    call: Call,
    text: str,
    collection: str | None = None,
    offset: int = 0,
    strict: Annotated[bool, "Also citations, code, figures"] = False,
) -> ToolReply:
    """Check each "quotation" [path:line] in a draft against the files, before you answer."""
    check_range("offset", offset, 0, MAX_COUNT)
    result = corpus.verify(text, collection=_collection(corpus, collection), strict=strict)
    page = ReplyBuilder(call)
    page.head(result.summary)
    for warning in result.warnings:
        page.note(f"{'Note' if result.complete else 'Incomplete'}: {warning}")
    if result.failed_claims and not strict:
        page.note("Note: the citations, code or figures below are not verified.")
    verdicts: list[Quote | Claim] = [
        *result.quotes,
        *(result.claims if strict else result.failed_claims),
    ]
    if not verdicts:
        return page.reply('Put each in quotation marks, as in: "the exact words" [path:12].')
    if offset >= len(verdicts):
        return page.reply("Try a lower offset.")
    # Failures come first, so that a cut reply still shows what must be mended.
    verdicts.sort(key=lambda verdict: verdict.verified)
    rows = [verdict.describe() for verdict in verdicts[offset:]]
    noun = "quotation" if len(verdicts) == len(result.quotes) else "check"
    return page.add_rows(rows, noun, len(verdicts), offset)


def _collection(corpus: Corpus, name: str | None) -> str | None:
    """A name that looks like a way out of the root is read as a path, and so is not repeated."""
    if not name or (name.isascii() and name.replace("/", "_").isidentifier() and name[0] != "/"):
        return name
    view = readable(corpus._view())
    try:
        return "./" * name.startswith("./") + relative(view, name)
    except NotFoundError:
        if name.strip("/") in view.collections:
            return name
        raise
