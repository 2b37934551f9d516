// Search as you type.

import { CLOSED, address, go, link, opening, placeOf } from "./address.js";
import { get, isAbort, latest } from "./api.js";
import { offerCollections } from "./choices.js";
import {
  byId,
  counted,
  el,
  failure,
  fill,
  isComposing,
  setOptions,
  skippedFiles,
  warning,
} from "./dom.js";
import { isCode, prose, reflow, spansOf } from "./text.js";

// About the gap between two keystrokes of someone typing fast.
const PAUSE_MS = 140;
// A regex that is half typed may match every line of the library.
const REGEX_SECONDS = 5;
const MOST_MARKS_IN_ADDRESS = 8;

const [query, mode, collection] = ["query", "mode", "search-collection"].map(byId);
const [list, notes, status, more] = ["passages", "search-notes", "search-status", "more"].map(byId);
const nextSignal = latest();
let shown = null;
let timer;

export async function enter(state) {
  if (!state.path && !state.q) query.focus();
  await offerCollections(collection, () => address().collection);
}

export function update(state) {
  const request = {
    q: state.q ?? "",
    mode: state.mode ?? "auto",
    collection: state.collection ?? "",
  };
  if (JSON.stringify(request) !== shown) {
    shown = JSON.stringify(request);
    if (query.value !== request.q) query.value = request.q;
    mode.value = request.mode;
    setOptions(
      collection,
      [...collection.options].map((o) => [o.value, o.text]),
      request.collection,
    );
    run(request, 0);
  }
  markOpen();
}

async function run(request, offset) {
  const signal = nextSignal();
  const isEmpty = !request.q.trim();
  byId("welcome").hidden = !isEmpty;
  more.hidden = true;
  list.ariaBusy = String(!isEmpty);
  if (isEmpty) return [list, notes, status].forEach((part) => fill(part));
  if (!list.children.length) fill(status, "Searching…");
  const timeout = request.mode === "regex" ? REGEX_SECONDS : null;
  try {
    const result = await get("search", { ...request, offset, timeout, highlight: true }, signal);
    const items = result.passages.map(itemOf);
    if (!offset) fill(list);
    list.append(...items);
    if (offset) items[0]?.querySelector("a").focus({ preventScroll: true });
    fill(status, summaryOf(result));
    fill(notes, notesOn(result));
    more.hidden = result.next_offset === null;
    more.onclick = () => run(request, result.next_offset);
    markOpen();
  } catch (error) {
    if (isAbort(error)) return;
    [list, status].forEach((part) => fill(part));
    fill(notes, failure(error));
  }
  list.ariaBusy = "false";
}

function itemOf(passage) {
  const { text, path, origin } = passage;
  // A passage that a companion led to may share no word with the query.
  const ranges = passage.highlights.length || !passage.via ? passage.highlights : [passage.match];
  const marks = spansOf(text, ranges, () => el("mark"));
  const body = prose(text, isCode(path) ? marks : [...marks, ...reflow(text)]);
  body.classList.toggle("code", isCode(path));
  const inFile = ranges
    .slice(0, MOST_MARKS_IN_ADDRESS)
    .map((range) => range.map((at) => passage.offset + at));
  const heading = el(
    "div.place",
    {},
    placeOf(passage, inFile),
    origin === "companion" && el("span.tag", {}, "generated, not a source"),
    passage.stale && el("span.tag.bad", {}, "older than its source"),
    passage.ocr && el("span.tag", {}, "from OCR"),
    passage.via && el("span.tag", { title: passage.via }, "found through a companion"),
  );
  const item = el(`li.passage.${origin}`, {}, heading, body);
  item.dataset.place = keyOf(opening(passage, inFile));
  item.addEventListener("click", (event) => {
    const isSelecting = !getSelection().isCollapsed && item.contains(getSelection().anchorNode);
    if (!event.target.closest("a") && !isSelecting) go(opening(passage, inFile));
  });
  return item;
}

const keyOf = ({ path, lines, at }) => `${path}:${lines}:${at ?? ""}`;

function markOpen() {
  const open = keyOf(address());
  for (const item of list.children) item.classList.toggle("open", item.dataset.place === open);
}

function summaryOf(result) {
  const files = counted(result.files_searched, "file");
  if (!list.children.length) return `Nothing found in ${files}`;
  if (result.total_matches !== null)
    return `${counted(result.total_matches, "match", "matches")}, ${files} searched`;
  return `${counted(list.children.length, "passage")}, ${files} searched`;
}

function notesOn(result) {
  const missing = result.missing_terms.join(", ");
  const expansions = Object.entries(result.expansions).map(
    ([word, others]) => `${word} → ${others.join(", ")}`,
  );
  return [
    ...result.warnings.map(warning),
    missing && el("p.notice.missing", {}, "Found nowhere: ", el("strong", {}, missing)),
    ...result.suggestions.map((text) => el("p.aside", {}, suggestionOf(text))),
    expansions.length > 0 && el("p.aside", {}, `Also searched: ${expansions.join("; ")}`),
    skippedFiles(result.skipped),
  ];
}

function suggestionOf(text) {
  const respelt = text.match(/^Did you mean "(.+)"\?$/s)?.[1];
  return respelt ? ["Did you mean ", link({ q: respelt }, respelt), "?"] : text;
}

function submit() {
  clearTimeout(timer);
  if (byId("search").hidden) return;
  const changes = {
    q: query.value,
    mode: mode.value === "auto" ? null : mode.value,
    collection: collection.value,
  };
  // One step of history for a whole query, not one for each letter.
  go({ ...changes, ...CLOSED }, { replace: Boolean(address().q) && !address().path });
}

function submitSoon(event) {
  clearTimeout(timer);
  // While an input method composes, the box holds letters that are not yet the word.
  if (!event.isComposing) timer = setTimeout(submit, PAUSE_MS);
}

query.addEventListener("input", submitSoon);
query.addEventListener("compositionend", submitSoon);
mode.addEventListener("change", submit);
collection.addEventListener("change", submit);
query.form.addEventListener("submit", (event) => {
  event.preventDefault();
  shown = null;
  submit();
});

byId("search").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [query, ...list.querySelectorAll(".place > a"), ...(more.hidden ? [] : [more])];
  const at = stops.indexOf(event.target);
  if (!step || at < 0 || isComposing(event) || !stops[at + step]) return;
  event.preventDefault();
  stops[at + step].focus();
});
