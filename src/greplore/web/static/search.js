// Search as you type.

import { address, go, link, searching } from "./address.js";
import { reworded, warning } from "./advice.js";
import { get, isAbort, latest } from "./api.js";
import { offerCollections } from "./choices.js";
import { byId, counted, el, failure, fill, isComposing, setOptions, skippedFiles } from "./dom.js";
import { itemOf, keyOf } from "./passage.js";

// About the gap between two keystrokes of someone typing fast.
const PAUSE_MS = 140;
// A query that has stood this long was read, and Back returns to it.
const SETTLED_MS = 2000;
// A regex that is half typed may match every line of the library.
const REGEX_SECONDS = 5;
// How many presses of "More passages" an address may stand for.
const MOST_MORE = 50;
const QUOTED = /^\s*(?:"([^"]+)"|“([^“”]+)”|„([^„“]+)“|«\s*([^«»]+?)\s*»|「([^「」]+)」)\s*$/;

const [query, mode, collection] = ["query", "mode", "search-collection"].map(byId);
const [list, notes, status] = ["passages", "search-notes", "search-status"].map(byId);
const [more, moreNotes] = ["more", "more-notes"].map(byId);
const nextSignal = latest();
let request = null;
// The replies whose passages are in the list.
let results = [];
// The address and time of the last search, if it was only typed and may be a part of the next.
let draft = null;
let timer;

export async function enter(state) {
  if (!state.path && !state.q) query.focus();
  await refresh();
}

/** Also on entering, since the files may have changed while another view was on screen. */
export async function refresh() {
  if (request) run({ isSameSearch: true });
  await offerCollections(collection, () => address().collection);
}

export function update(state) {
  const next = { q: state.q ?? "", mode: state.mode ?? "auto", collection: state.collection ?? "" };
  if (JSON.stringify(next) !== JSON.stringify(request)) {
    request = next;
    if (query.value !== request.q) query.value = request.q;
    mode.value = request.mode;
    const choices = [...collection.options].map((option) => [option.value, option.text]);
    setOptions(collection, choices, request.collection);
    results = [];
    run();
  }
  markOpen();
}

function search(offset, signal) {
  const timeout = request.mode === "regex" ? REGEX_SECONDS : null;
  // In these modes the query is a phrase already, and its marks would be sought too.
  const quoted = ["phrase", "fuzzy"].includes(request.mode) && request.q.match(QUOTED);
  const q = (quoted && quoted.slice(1).find((words) => words?.trim())) || request.q;
  return get("search", { ...request, q, offset, timeout, highlight: true }, signal);
}

const withoutScores = (replies) =>
  JSON.stringify(replies, (name, value) => (name === "score" ? undefined : value));

/** Fills the list with as many replies as the address asks for. */
async function run({ isSameSearch = false } = {}) {
  const signal = nextSignal();
  const isEmpty = !request.q.trim();
  const isQuiet = isSameSearch && results.length > 0;
  const wanted = isQuiet ? results.length : 1 + Math.min(Number(address().more) || 0, MOST_MORE);
  byId("welcome").hidden = !isEmpty;
  more.hidden ||= !isQuiet;
  list.ariaBusy = String(!isEmpty && !isQuiet);
  fill(moreNotes);
  if (isEmpty) return [list, notes, status].forEach((part) => fill(part));
  if (!list.children.length) fill(status, "Searching…");
  try {
    const replies = [await search(0, signal)];
    while (replies.length < wanted && replies.at(-1).next_offset !== null)
      replies.push(await search(replies.at(-1).next_offset, signal));
    if (withoutScores(replies) !== withoutScores(results)) draw(replies);
    describe();
    if (!isQuiet) restoreScrolling();
  } catch (error) {
    if (isAbort(error)) return;
    // Results stay if the server is only away for now, but never under another query.
    if (!isQuiet || error.status < 500) {
      [list, status].forEach((part) => fill(part));
      [results, more.hidden] = [[], true];
    }
    const cause = fill(failure(error), reworded(error.message));
    fill(notes, cause, error.status === 404 && everywhere());
  }
  list.ariaBusy = "false";
}

function draw(replies) {
  const focused = [...list.children].findIndex((item) => item.contains(document.activeElement));
  results = replies;
  fill(
    list,
    replies.map((reply) => reply.passages.map(itemOf)),
  );
  list.children[focused]?.querySelector("a").focus({ preventScroll: true });
}

async function runMore() {
  fill(moreNotes);
  try {
    const reply = await search(results.at(-1).next_offset, nextSignal());
    const items = reply.passages.map(itemOf);
    results.push(reply);
    list.append(...items);
    items[0]?.querySelector("a").focus({ preventScroll: true });
    describe();
    if (!byId("search").hidden) go({ more: results.length - 1 }, { replace: true });
  } catch (error) {
    if (!isAbort(error)) fill(moreNotes, failure(error));
  }
}

function describe() {
  fill(status, summaryOf(results[0]));
  fill(notes, notesOn(results[0]));
  more.hidden = results.at(-1).next_offset === null;
  markOpen();
}

function markOpen() {
  const open = keyOf(address());
  for (const item of list.children) {
    item.classList.toggle("was-open", item.classList.contains("open"));
    item.classList.toggle("open", item.dataset.place === open);
  }
}

function restoreScrolling() {
  if (byId("search").hidden) return;
  const open = list.querySelector(".open");
  if (open) open.scrollIntoView({ block: "nearest" });
  else if (history.state?.scroll) scrollTo(0, history.state.scroll);
}

function summaryOf(result) {
  const files = counted(result.files_searched, "file");
  if (!list.children.length) return `Nothing found in ${files}`;
  if (result.total_matches !== null)
    return `${counted(result.total_matches, "match", "matches")}, ${files} searched`;
  return `${counted(list.children.length, "passage")}, ${files} searched`;
}

const everywhere = () =>
  request.collection &&
  el("p.aside", {}, link(searching({ collection: null }), "Search all collections"));

function notesOn(result) {
  const missing = result.missing_terms.join(", ");
  const where = request.collection ? `Not found in ${request.collection}: ` : "Found nowhere: ";
  const expansions = Object.entries(result.expansions).map(
    ([word, others]) => `${word} → ${others.join(", ")}`,
  );
  return [
    [...new Set(results.flatMap((reply) => reply.warnings))].map(warning),
    missing && el("p.notice.missing", {}, where, el("strong", {}, missing)),
    (missing || !list.children.length) && everywhere(),
    result.suggestions.map((text) => el("p.aside", {}, reworded(text))),
    expansions.length > 0 && el("p.aside", {}, `Also searched: ${expansions.join("; ")}`),
    skippedFiles(result.skipped),
  ];
}

/** History has one step for a whole query, and not one for each letter. */
function continuesDraft(typed) {
  if (draft?.href !== location.href) return false;
  const before = address().q ?? "";
  const isSameWord = typed.startsWith(before) && !/\s/.test(typed.slice(before.length));
  const isEdit = typed !== "" && (typed.startsWith(before) || before.startsWith(typed));
  return !before || isSameWord || (isEdit && performance.now() - draft.at < SETTLED_MS);
}

function submit({ isTyped = false } = {}) {
  clearTimeout(timer);
  if (byId("search").hidden) return;
  const changes = {
    q: query.value,
    mode: mode.value === "auto" ? null : mode.value,
    collection: collection.value,
  };
  const isSameScope = mode.value === request.mode && collection.value === request.collection;
  const isSame = isSameScope && query.value === request.q;
  if (isSame) {
    if (!isTyped) run({ isSameSearch: true });
  } else {
    go(searching(changes), { replace: isSameScope && continuesDraft(query.value) });
  }
  draft = isTyped ? { href: location.href, at: performance.now() } : null;
}

function submitSoon(event) {
  clearTimeout(timer);
  // While an input method composes, the box holds letters that are not yet the word.
  if (!event.isComposing) timer = setTimeout(() => submit({ isTyped: true }), PAUSE_MS);
}

query.addEventListener("input", submitSoon);
query.addEventListener("compositionend", submitSoon);
mode.addEventListener("change", () => submit());
collection.addEventListener("change", () => submit());
more.addEventListener("click", runMore);
query.form.addEventListener("submit", (event) => {
  event.preventDefault();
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
