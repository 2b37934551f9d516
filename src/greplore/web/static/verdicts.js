// The verdict on each quotation, citation, piece of code and figure, as a list below the text.

import { placeOf } from "./address.js";
import { reworded } from "./advice.js";
import { el, timeOf } from "./dom.js";
import { inCheckedOrder, prose, spansOf } from "./text.js";

const QUOTATIONS = {
  exact: "exact",
  normalized: "same words",
  elided: "with words left out",
  near: "altered",
  misattributed: "from elsewhere",
  absent: "not in the sources",
  unchecked: "not checked",
};
const CLAIMS = { ...QUOTATIONS, found: "found", derived: "worked out", near: "differs" };
const CITATIONS = {
  ...CLAIMS,
  absent: "no such place",
  missing: "no such place",
  unseen: "lines not read",
};
const MENTIONS = {
  user: "repeated from the question",
  opponent: "repeated from the opponent",
  query: "about the search",
  term: "a term in quotation marks",
  translation: "the model’s translation",
  title: "a title",
  memory: "from a memory",
  tool: "from a tool",
  calculation: "the model’s calculation",
  abstention: "says that nothing was found",
};
const SIGNS = { good: "✓", failed: "✗", unread: "?", outdated: "?", uncited: "·" };

/**
 * A quotation is "unread" if it is real, but the model never looked it up. A figure is "uncited" if
 * it only occurs somewhere in the sources, which most short numbers do. What was verified in a
 * passage that has changed since is "outdated".
 */
export function toneOf({ verified, shown, kind, status, cited, outdated }) {
  if (!verified) return "failed";
  if (kind === "figure" && status === "found" && !cited) return "uncited";
  if (outdated) return "outdated";
  return shown === false ? "unread" : "good";
}

export function labelOf(item) {
  if (item.own_span) return `citation: ${CITATIONS[item.status]}`;
  if (toneOf(item) === "outdated") return "its source has changed since it was verified";
  if (!item.kind)
    return toneOf(item) === "unread" ? "real, but not looked up" : QUOTATIONS[item.status];
  const isUncited = toneOf(item) === "uncited";
  return `${item.kind}: ${isUncited ? "not cited; the number occurs in a source" : CLAIMS[item.status]}`;
}

export const mentionLabel = ({ kind }) => `not checked: ${MENTIONS[kind] ?? kind}`;

/** With `brief`, the words of a verified quotation or block of code are not repeated. */
export function verdictList(checked, { brief = false } = {}) {
  const { quotes, citations, code, figures, mentions = [], bad_citations: bad = [] } = checked;
  const failedCitations = citations.filter((citation) => !citation.verified);
  const reasonFor = ({ text }) => bad.find((each) => each.text === text && each.kind === "missing");
  const rows = [
    ...[...quotes, ...code, ...figures].map((item) => [item, verdictOf(item, brief)]),
    ...failedCitations.map((item) => [
      item,
      verdictOf({ reason: plainly(reasonFor(item)?.reason), ...item }, brief),
    ]),
    ...mentions.map((mention) => [mention, mentionRow(mention)]),
  ];
  rows.sort(([a], [b]) => a.span[0] - b.span[0]);
  const items = [...rows.map(([, row]) => row), ...memoriesIn(checked).map(memoryRow)];
  return items.length > 0 && el("ol.quotes", {}, items);
}

/** The agent's reasons are clauses, and speak to the model. */
const plainly = (reason) =>
  reason &&
  `${reason[0].toUpperCase()}${reason.slice(1).replace(" your ", " the ").split(", so cite")[0]}.`;

function verdictOf(item, brief) {
  const tone = toneOf(item);
  const tag = el(`span.tag.${tone}`, {}, `${SIGNS[tone]} ${labelOf(item)}`);
  const row = el(
    "li.quote",
    {},
    el("div.place", {}, tag, item.path && placeOf(item)),
    wordsOf(item, brief),
    item.reason && el("p", {}, reworded(item.reason)),
    caveatsOn(item),
  );
  row.dataset.status = item.status;
  return row;
}

function wordsOf(item, brief) {
  const set = (words, ranges = [], tag = "") => {
    const element = prose(
      inCheckedOrder(words),
      spansOf(words, ranges, () => el(tag)),
    );
    element.classList.toggle("code", item.kind === "code");
    return element;
  };
  const column = (title, words) => el("div", {}, el("h3", {}, title), words);
  const real = item.kind
    ? !item.verified && item.source_text
    : item.status === "near" && item.closest;
  if (!real) return !(brief && item.verified && item.kind !== "figure") && set(item.text);
  const [wrong, right] = item.differences ?? [];
  return el(
    "div.wordings",
    {},
    column(item.kind ? "Given" : "Quoted", set(item.text, wrong, "del")),
    column("The source says", set(real, right, "ins")),
  );
}

/** Real words can still mislead by what stands before them, or in their gaps. */
function caveatsOn({ left_out: gaps = [], after_negation: negation, ocr }) {
  const caveat = (lead, words) =>
    el("p.caveat", {}, lead, words && el("q", { dir: "auto" }, words));
  return [
    gaps.filter(Boolean).map((words) => caveat("Left out: ", words)),
    negation && caveat("In the source it follows a negation: ", negation),
    ocr && caveat("The source was read from a picture by OCR, which may have misread it."),
  ];
}

/** Tags that point from a verdict on the whole to the caveats in its list. */
export function caveatTags(quotes) {
  const verified = quotes.filter((quote) => quote.verified);
  return [
    verified.some((quote) => quote.left_out.some(Boolean)) && "words left out",
    verified.some((quote) => quote.after_negation) && "follows a negation",
    verified.some((quote) => quote.ocr) && "from OCR",
  ].map((label) => label && el("span.tag.caveat", {}, label));
}

function mentionRow(mention) {
  const tag = el("span.tag.caveat", {}, mentionLabel(mention));
  const words = mention.kind !== "abstention" && prose(mention.text);
  return el("li.quote.mention", {}, el("div.place", {}, tag), words);
}

export const memoriesIn = ({ passages = [] }) => passages.filter((passage) => passage.memory_id);

function memoryRow({ text, at, newer, older, superseded }) {
  const place = el(
    "div.place",
    {},
    el("span.tag", {}, "memory"),
    el("span", {}, timeOf(at)),
    superseded && el("span.tag.caveat", {}, "superseded"),
    newer && el("span.tag.caveat", {}, "older: a later memory is on the same subject"),
    older.length > 0 && el("span.tag", {}, "newer than another on the same subject"),
  );
  return el("li.quote.memory", {}, place, prose(text));
}
