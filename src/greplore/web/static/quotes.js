// A checked text with a mark on everything that was checked, or that could be mistaken for it.

import { link, opening } from "./address.js";
import { el } from "./dom.js";
import { rendered } from "./markdown.js";
import { inCheckedOrder, spansOf, unitsOf } from "./text.js";
import { labelOf, mentionLabel, toneOf } from "./verdicts.js";

// What a model is told to write when it finds nothing, and after a figure that it worked out.
const TAGS = /\[(?:not found|calculated)\]/gi;

export function markedText(text, { markdown, quotes, citations, code, figures, mentions = [] }) {
  const marksOf = (items, wrap) => {
    const ranges = items.map((item) => item.own_span ?? item.span);
    return spansOf(text, ranges, (at) => wrap(items[at]));
  };
  const checked = (kind) => (item) => el(`span.${kind}.${toneOf(item)}`, { title: labelOf(item) });
  return rendered(inCheckedOrder(text), markdown, [
    ...marksOf(mentions, (mention) => el("span.unchecked", { title: mentionLabel(mention) })),
    ...marksOf(quotes, checked("quoted")),
    ...marksOf([...code, ...figures], checked("claimed")),
    ...marksOf(citations, citationOf),
    ...tagsIn(text, markdown, quotes),
  ]);
}

function citationOf(citation) {
  const element = citation.path ? link(opening(citation)) : el("s");
  element.classList.add("citation", toneOf(citation));
  return Object.assign(element, { title: labelOf(citation) });
}

/** In code and in a quotation, the same letters are only text. */
function tagsIn(text, tokens, quotes) {
  const units = unitsOf(text);
  let block = null;
  const isCode = (token) => {
    if (token.open || token.close) block = token.open;
    return block === "pre" || token.styles?.includes("code");
  };
  const literal = [...tokens.filter(isCode), ...quotes].filter((each) => each.span);
  return [...text.matchAll(TAGS)].flatMap(({ 0: whole, index: start }) => {
    const end = start + whole.length;
    if (literal.some(({ span }) => units(span[0]) <= start && end <= units(span[1]))) return [];
    return [
      { start, end: start + 1 },
      { start: start + 1, end: end - 1, wrap: () => el("span.tag") },
      { start: end - 1, end },
    ];
  });
}
