"""Print an agent's progress, and its answer with a mark on each quotation."""

from greplore.agent import Answer, Event
from greplore.agent.attempt import CheckedQuote
from greplore.cli.output import counted, details, note, printable, styled

_ORIGINS = {
    "user": "your own words",
    "opponent": "an opponent's words",
    "memory": "from memory",
    "title": "a title",
    "query": "the model's own search",
    "term": "the model's own term",
    "translation": "the model's translation",
    "calculation": "the model's calculation",
    "tool": "from a tool",
}


def print_progress(event: Event, speaker: str | None = None) -> None:
    """Show a step on standard error. Drafts are never shown, since they are unchecked."""
    who = f"{speaker}: " if speaker else ""
    if event.type == "tool_call":
        note(f"{who}→ {event.data['summary']}")
    elif event.type == "check" and not event.data["accepted"]:
        reason = event.data["feedback"][0].splitlines()[0].partition(". ")[0].rstrip(":.")
        note(f"{who}✗ Draft {event.round} was not accepted. {reason}.")


def print_answer(answer: Answer) -> None:
    flags = [(q.span[1], _mark(q, f" [{_sign(q)}{n}]")) for n, q in enumerate(answer.quotes, 1)]
    for end, flag in answer.flags():
        flags.append((end, styled(flag, "yellow" if "unchecked" in flag else "red")))
    text, at = "", 0
    for end, flag in sorted(flags):
        text, at = text + printable(answer.answer[at:end]) + flag, end
    print(text + printable(answer.answer[at:]) or "No answer was reached.", end="\n\n")
    for number, quote in enumerate(answer.quotes, 1):
        print(_mark(quote, f"{_sign(quote)}{number}"), printable(_place(quote)))
    failed = [claim for claim in (*answer.code, *answer.figures) if not claim.verified]
    for claim in failed:
        print(styled("✗ ", "red"), printable(claim.describe()))
    for bad in answer.bad_citations:
        reason = "the model had not read those lines" if bad.kind == "unseen" else bad.reason
        print(styled("✗ ", "red"), printable(f"{bad.text}: {reason}"))
    for mention in answer.mentions:
        print(styled(printable(f'·  "{mention.text}": {_ORIGINS[mention.kind]}, unchecked'), "dim"))
    costs = (
        f"{counted(answer.rounds, 'round')}, {counted(answer.tool_calls, 'tool call')}, "
        f"{'about ' * answer.usage.estimated}{counted(answer.usage.total_tokens, 'token')}."
    )
    print(styled(answer.verdict, "green" if answer.accepted else "red"), styled(costs, "dim"))
    # What failed in a quotation, a citation, code or a figure is marked above.
    explained = (
        failed or answer.bad_citations or any(_sign(quote) != "✓" for quote in answer.quotes)
    )
    for remark in (*(() if explained else answer.feedback), *answer.warnings):
        note(remark)


def _sign(quote: CheckedQuote) -> str:
    return "✗" if not quote.verified else "✓" if quote.shown else "?"


def _mark(quote: CheckedQuote, text: str) -> str:
    return styled(text, {"✓": "green", "?": "yellow", "✗": "red"}[_sign(quote)])


def _place(quote: CheckedQuote) -> str:
    place = details(quote.citation, quote.section, quote.page and f"page {quote.page}", quote.url)
    if quote.verified:
        return place if quote.shown else f"{place}: real, but the model had not looked it up"
    real = f'\n   The source has: "{quote.closest}" {place}' if quote.closest else ""
    return f"{quote.status}: {quote.reason}{real}"
