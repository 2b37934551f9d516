// A text with its quotations marked, and the verdict on each.

import { link, opening, placeOf } from "./address.js";
import { el } from "./dom.js";
import { markdown, prose, spansOf } from "./text.js";

const LABELS = {
  exact: "exact",
  normalized: "same words",
  elided: "with words left out",
  near: "altered",
  misattributed: "from elsewhere",
  absent: "not in the sources",
  unchecked: "not checked in time",
};

export function markedText(text, { quotes, citations, mentions = [], code = [], figures = [] }) {
  const quoted = spansOf(
    text,
    quotes.map((quote) => quote.span),
    (at) => {
      const { verified, status } = quotes[at];
      return el(verified ? "span.quoted" : "span.quoted.failed", { title: LABELS[status] });
    },
  );
  const cited = spansOf(
    text,
    citations.map((citation) => citation.span),
    (at) => {
      if (!citations[at].path) return el("s.citation", { title: "No such place in the sources" });
      return Object.assign(link(opening(citations[at])), { className: "citation" });
    },
  );
  const unchecked = spansOf(
    text,
    mentions.map((mention) => mention.span),
    (at) => el("span.unchecked", { title: `Not checked (${mentions[at].kind})` }),
  );
  const claims = [...code, ...figures].filter((claim) => !claim.verified);
  const failed = spansOf(
    text,
    claims.map((claim) => claim.span),
    (at) => el("span.quoted.failed", { title: LABELS[claims[at].status] }),
  );
  return prose(text, [...markdown(text), ...quoted, ...cited, ...unchecked, ...failed]);
}

/** With `brief`, a verified quotation's words are not repeated. */
export function verdictList(quotes, { brief = false } = {}) {
  return (
    quotes.length > 0 &&
    el(
      "ol.quotes",
      {},
      quotes.map((quote) => verdictOf(quote, brief)),
    )
  );
}

function verdictOf(quote, brief) {
  const label = `${quote.verified ? "✓" : "✗"} ${LABELS[quote.status]}`;
  const tag = el(quote.verified ? "span.tag.good" : "span.tag.bad", {}, label);
  const item = el(
    "li.quote",
    {},
    el(
      "div.place",
      {},
      tag,
      quote.path && placeOf(quote, quote.source_span ? [quote.source_span] : []),
    ),
    quote.status === "near" && quote.closest
      ? wordings(quote)
      : !(brief && quote.verified) && prose(quote.text),
    quote.reason && el("p", {}, quote.reason),
  );
  item.dataset.status = quote.status;
  return item;
}

function wordings({ text, closest, differences: [wrong, right] }) {
  const column = (title, words, ranges, tag) =>
    el(
      "div",
      {},
      el("h3", {}, title),
      prose(
        words,
        spansOf(words, ranges, () => el(tag)),
      ),
    );
  return el(
    "div.wordings",
    {},
    column("Quoted", text, wrong, "del"),
    column("The source says", closest, right, "ins"),
  );
}
