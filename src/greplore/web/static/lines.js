// A part of a file as numbered lines, with its marks and page breaks.

import { el } from "./dom.js";
import { pageBreak } from "./passage.js";
import { decorate, hanging, isWrapped, jointOf, spansOf, unitsOf } from "./text.js";

/**
 * Lines that were wrapped from one paragraph share an element, which a narrow pane reflows. Each
 * line's dataset has its number, page and section. The first of `ranges` is the one to open at.
 */
export function paragraphsOf(part, { cited, ranges }) {
  const { kind, ...layout } = part.layout;
  const units = unitsOf(part.text);
  const inPart = ranges.map((range) => range.map((offset) => offset - part.offset));
  const marks = spansOf(part.text, inPart, (at) => el(at ? "mark" : "mark.first"));
  const code = spansOf(part.text, layout.code);
  const [pages, sections] = [layout.pages, layout.sections].map((starts) =>
    starts.map(([at, name]) => ({ at: at < 0 ? at : units(at), name })),
  );
  const nameAt = (starts, offset) => starts.findLast(({ at }) => at <= offset)?.name ?? "";
  const breaks = pages.filter(({ at }) => at >= 0);

  const paragraphs = [];
  let [number, above] = [part.start_line - 1, ""];
  for (const found of part.text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)/g)) {
    number++;
    const text = (found[1] ?? found[2]).trimEnd();
    const words = text.trimStart();
    const start = found.index + text.length - words.length;
    // Of the lines that held only tags, the space between two paragraphs is all that is left.
    if (kind === "html" && !words) {
      above = "";
      continue;
    }
    while (breaks[0]?.at <= start) {
      paragraphs.push(pageBreak(breaks.shift().name));
      above = "";
    }
    const isCited = cited && cited[0] <= number && number <= cited[1];
    const spans = isCited
      ? marks.map((m) => ({ ...m, start: m.start - found.index, end: m.end - found.index }))
      : [];
    const row = el(isCited ? "div.line.cited" : "div.line", {}, decorate(el("span"), text, spans));
    const at = row.querySelector(".first") ? Math.max(marks[0].start, start) : start;
    Object.assign(row.dataset, { number, page: nameAt(pages, at), section: nameAt(sections, at) });

    const isCode = kind === "code" || code.some((each) => each.start <= start && start < each.end);
    if (isCode) hanging(row.firstChild, text);
    if (!isCode && words && isWrapped(above, words)) {
      paragraphs.at(-1).lastChild.dataset.joint = jointOf(above, words);
    } else {
      const paragraph = el("div.paragraph", { dir: isCode ? "ltr" : "auto" });
      paragraph.classList.toggle("code", isCode);
      paragraph.classList.toggle("apart", kind === "html" && !above);
      paragraphs.push(paragraph);
    }
    paragraphs.at(-1).append(row);
    above = isCode ? "" : words;
  }
  return paragraphs;
}
