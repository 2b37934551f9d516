// One result of a search.

import { go, opening, placeOf } from "./address.js";
import { el } from "./dom.js";
import { byLine, codeLines, prose, reflow, spansOf } from "./text.js";

export const keyOf = ({ path, lines, at }) => `${path}:${lines}:${at ?? ""}`;

export function itemOf(passage) {
  const { origin, offset, match, highlights } = passage;
  // A passage that a companion led to may share no word with the query.
  const ranges = highlights.length || !passage.via ? highlights : [match];
  // The source opens at its first mark, so that is the one that the passage was chosen for.
  const isLater = ([, end]) => end > match[0];
  const inOrder = [...ranges.filter(isLater), ...ranges.filter((range) => !isLater(range))];
  const place = { ...passage, marks: inOrder.map((range) => range.map((at) => offset + at)) };
  const heading = el(
    "div.place",
    {},
    placeOf(place),
    origin === "companion" && el("span.tag", {}, "generated, not a source"),
    passage.stale && el("span.tag.bad", {}, "older than its source"),
    passage.ocr && el("span.tag", {}, "from OCR"),
    passage.via && el("span.tag", { title: passage.via }, "found through a companion"),
  );
  const item = el(`li.passage.${origin}`, {}, heading, bodyOf(passage, ranges));
  item.dataset.place = keyOf(opening(place));
  item.addEventListener("click", (event) => {
    const isSelecting = !getSelection().isCollapsed && item.contains(getSelection().anchorNode);
    if (!event.target.closest("a") && !isSelecting) go(opening(place));
  });
  return item;
}

export function pageBreak(page) {
  const rule = el("span.page-break", { role: "separator", ariaLabel: `page ${page}` });
  rule.dataset.page = page;
  return rule;
}

function bodyOf({ text, layout = { kind: "prose", code: [], pages: [] } }, ranges) {
  const marks = spansOf(text, ranges, () => el("mark"));
  if (layout.kind === "code") {
    const lines = codeLines(text, { start: 0, end: text.length });
    const body = prose(text, [...lines, ...marks.flatMap((mark) => byLine(text, mark))]);
    body.classList.add("code");
    return Object.assign(body, { dir: "ltr" });
  }
  const code = spansOf(text, layout.code, () => el("span.code", { dir: "ltr" }));
  const turns = layout.pages.filter(([at]) => at > 0);
  const starts = spansOf(
    text,
    turns.map(([at]) => [at, at]),
  );
  // A page break takes the place of the white space before the page's first word.
  const spaces = reflow(text)
    .filter((space) => !code.some(({ start, end }) => start < space.end && space.start < end))
    .map((space) => {
      const at = starts.findLastIndex(({ start }) => space.start <= start && start <= space.end);
      return at < 0 ? space : { ...space, swap: () => pageBreak(turns[at][1]) };
    });
  const lines = code.flatMap((block) => codeLines(text, block));
  const cut = code.length ? marks.flatMap((mark) => byLine(text, mark)) : marks;
  return prose(text, [...code, ...lines, ...cut, ...spaces]);
}
