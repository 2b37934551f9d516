// The pane that opens a source at the cited lines.

import { CLOSED, go } from "./address.js";
import { get, isAbort, latest } from "./api.js";
import { button, byId, el, failure, fill, notice, setOptions } from "./dom.js";
import { paragraphsOf } from "./lines.js";
import { LINES_AT_ONCE, located, read, readAround } from "./source.js";
import { languageOf } from "./text.js";

// What a wrapped book's line takes beside its number: some 72 letters, or 50 CJK characters.
const LINE_PIXELS = 600;
const CJK_LINE_PIXELS = 940;
const CHANGES = {
  moved: "This file has changed. The passage was found again, and its words are the same.",
  edited: "This file has changed, and so has this passage. What is marked is a part that is left.",
  gone: "This file has changed, and the passage is no longer in it as it was.",
};

const [pane, leaves, lines, notes] = ["reader", "leaves", "lines", "reader-notes"].map(byId);
const [earlier, later, contents] = ["earlier", "later", "contents"].map(byId);
const rows = lines.getElementsByClassName("line");
const coversPage = matchMedia("(max-width: 60rem)");
const nextSignal = latest();
let shownKey = null;
// What the address asks for, and what was made of it: the lines and marks in the file as it is.
let asked = null;
let shown = null;
let opener = null;
let loading = null;

export function update({ path, lines: cited, at, pin }) {
  const key = path ? JSON.stringify([path, cited, at, pin]) : null;
  if (key === shownKey) return;
  shownKey = key;
  const hadFocus = pane.contains(document.activeElement);
  if (path && !hadFocus) opener = document.activeElement;
  pane.hidden = !path;
  shieldPage();
  const ranges = (at?.split("_") ?? []).map(rangeOf).filter(Boolean);
  asked = path ? { path, cited: rangeOf(cited), ranges, pin } : null;
  if (path) {
    leaves.focus({ preventScroll: true });
    reporting(open());
  } else {
    nextSignal();
    shown = null;
    if (hadFocus) giveFocusBack();
  }
}

/** After a reload, or new results, the link that opened the pane is a new element. */
function giveFocusBack() {
  const isThere = opener?.isConnected && opener !== document.body;
  (isThere ? opener : document.querySelector(".passage.was-open a"))?.focus();
}

/** Says so if the open file is one of those that changed. Its lines stay while they are read. */
export async function refresh() {
  await loading;
  const source = shown;
  if (!source) return asked && reporting(open());
  try {
    const { version } = await read(source, { end_offset: 0 });
    if (version === source.version) return;
    const again = button("Read it again", () => {
      leaves.focus({ preventScroll: true });
      reporting(reopen(passageOnScreen() ? null : Number(topRow()?.dataset.number)));
    });
    fill(notes, notice("This file has changed since it was opened. ", again));
    contents.hidden = true;
  } catch (error) {
    if (error.status === 404) report(error);
  }
}

function shieldPage() {
  const isCovered = !pane.hidden && coversPage.matches;
  for (const part of [byId("masthead"), document.querySelector("main")]) part.inert = isCovered;
}

function fitLines() {
  const needed = lines.lang ? CJK_LINE_PIXELS : LINE_PIXELS;
  leaves.classList.toggle("flowing", leaves.offsetWidth < needed);
}

function rangeOf(text) {
  const found = text?.match(/^(\d+)(?:-(\d+))?$/);
  return found ? [Number(found[1]), Number(found[2] ?? found[1])] : null;
}

function clear() {
  shown = null;
  [lines, notes, byId("reader-place")].forEach((part) => fill(part));
  earlier.hidden = later.hidden = contents.hidden = byId("original").hidden = true;
}

function report(error) {
  if (isAbort(error)) return;
  if (error.status === 404) clear();
  const isGone = error.status === 404 && error.message.startsWith("No file");
  const message = `This file is not in the library now. It may have been deleted or renamed.`;
  fill(notes, failure(isGone ? { message } : error));
}

const reporting = (work) => (loading = work.catch(report));

/** Without a pin, the lines that were asked for mean nothing in the new text. */
function reopen(line) {
  const first = asked.cited?.[0];
  if (!asked.pin) asked = { ...asked, cited: null, ranges: [] };
  return open({ line: line || (asked.pin ? null : first), isReread: true });
}

/** Opens at the passage, or at `line`. */
async function open({ line = null, isReread = false } = {}) {
  const wanted = { ...asked, signal: nextSignal() };
  fill(byId("reader-title"), el("bdi", {}, wanted.path.split("/").at(-1)));
  clear();
  let source = await located(wanted);
  const part = await readAround(source, line ?? source.line, line ? undefined : source.offset);
  if (source.version && source.version !== part.version) {
    // It was edited between the two requests. Text that was added at its end moves nothing.
    const { state, shift } = await located(wanted);
    if (state !== source.state || shift !== source.shift)
      source = { ...source, state: "gone", cited: null, ranges: [] };
  }
  shown = source = { ...source, version: part.version };
  fill(
    notes,
    remarksOn(source, part, isReread).map((text) => notice(text)),
  );
  lines.className = part.layout.kind === "code" ? "prose code" : "prose";
  lines.lang = languageOf(part.text);
  fill(lines, paragraphsOf(part, source));
  fitLines();
  offerEarlier(part, source);
  offerLater(part, source);
  scrollToPlace(line ?? source.line, !line);
  describe();
  await Promise.all([offerContents(source), offerOriginal(source, part)]);
}

function remarksOn({ state, cited }, { role, total_lines: total }, isReread) {
  return [
    CHANGES[state] ?? (isReread && "This file has changed, and was read again."),
    role === "companion" && "A model wrote this file. It leads to a source, and is not one.",
    total ? cited?.[0] > total && `This file ends at line ${total}.` : "This file is empty.",
  ].filter(Boolean);
}

function scrollToPlace(line, showsMark) {
  const row = [...rows].find((each) => Number(each.dataset.number) >= line) ?? lines;
  const mark = (showsMark && lines.querySelector("mark.first")) || row;
  const { top, height } = leaves.getBoundingClientRect();
  const topOf = (element) => element.getBoundingClientRect().top;
  leaves.scrollTop += Math.max(topOf(row) - height / 5, topOf(mark) - height * 0.7) - top;
}

/** The line of the match, or else the first that is cited, if it is on screen. */
function passageOnScreen() {
  const anchor = lines.querySelector("mark.first") ?? lines.querySelector(".cited");
  const [frame, box] = [leaves.getBoundingClientRect(), anchor?.getBoundingClientRect()];
  return box?.bottom > frame.top && box.top < frame.bottom ? anchor.closest(".line") : null;
}

function topRow() {
  const { top } = leaves.getBoundingClientRect();
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle].getBoundingClientRect().bottom > top + 1) high = middle;
    else low = middle + 1;
  }
  return rows[low];
}

/** The header names the passage's place while that is on screen, and else that of the top line. */
function describe() {
  if (!shown) return;
  const passage = passageOnScreen();
  const { number, page, section } = (passage ?? topRow())?.dataset ?? {};
  const [first, last] = passage ? shown.cited : [number, number];
  const range = first && (last > first ? `lines ${first}–${last}` : `line ${first}`);
  const folder = shown.path.split("/").slice(0, -1).join("/");
  const text = [page && `page ${page}`, range, section, folder].filter(Boolean).join(" · ");
  Object.assign(byId("reader-place"), { textContent: text, title: text });
}

/** `load` gives a part, and `join` adds it. A part of another version is never joined on. */
function offer(button, source, { isOffered, line, load, join }) {
  if (!isOffered && document.activeElement === button) leaves.focus({ preventScroll: true });
  button.hidden = !isOffered;
  let isLoading = false;
  const extend = async () => {
    // A file that has become shorter refuses the lines.
    const part = await load().catch((error) =>
      error.status === 400 ? null : Promise.reject(error),
    );
    notes.querySelector("[role=alert]")?.remove();
    if (part?.version === source.version) return join(part);
    leaves.focus({ preventScroll: true });
    await reopen(line);
  };
  button.onclick = async () => {
    if (isLoading) return;
    isLoading = true;
    await reporting(extend());
    isLoading = false;
  };
}

function offerEarlier(top, source) {
  offer(earlier, source, {
    isOffered: top.offset > 0,
    line: top.start_line,
    async load() {
      const start_line = Math.max(1, top.start_line - LINES_AT_ONCE);
      const part = await read(source, { start_line, end_offset: top.offset });
      if (part.next_offset === null) return part;
      // Very long lines did not fit in one reply, so take the end of them.
      const length = part.next_offset - part.offset;
      return read(source, { offset: top.offset - length, end_offset: top.offset });
    },
    join(part) {
      const below = leaves.scrollHeight - leaves.scrollTop;
      lines.prepend(...paragraphsOf(part, source));
      offerEarlier(part, source);
      leaves.scrollTop = leaves.scrollHeight - below;
    },
  });
}

function offerLater({ next_offset: offset, end_line: last, total_lines: total }, source) {
  const start = offset === null ? { start_line: last + 1 } : { offset };
  offer(later, source, {
    isOffered: offset !== null || last < total,
    line: last,
    load: () => read(source, { ...start, end_line: last + LINES_AT_ONCE }),
    join(part) {
      lines.append(...paragraphsOf(part, source));
      offerLater(part, source);
    },
  });
}

async function offerContents({ path, signal }) {
  const { headings } = await get("outline", { path }, signal);
  setOptions(contents, [
    ["", "Contents"],
    ...headings.map(({ line, title }) => [String(line), title]),
  ]);
  contents.hidden = !headings.length;
  contents.onchange = () => contents.value && go({ lines: contents.value, at: null, pin: null });
}

/** A link to the file on its own site, at the page or section of the match. */
async function offerOriginal(source, part) {
  if (!part.url) return;
  const { offset, line } = source;
  const start_line = Math.max(1, Math.min(line, part.total_lines));
  const { url } = await read(source, { start_line, end_line: start_line, offset });
  if (/^https?:/i.test(url)) Object.assign(byId("original"), { href: url, hidden: false });
}

addEventListener("resize", fitLines);
leaves.addEventListener("scroll", describe, { passive: true });
coversPage.addEventListener("change", shieldPage);
byId("reader-close").addEventListener("click", () => go(CLOSED));
