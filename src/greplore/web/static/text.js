// Sets text from files and models: its language, its paragraphs and the marks on it.

import { el } from "./dom.js";

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\uff00-\uffef]/gu;
// A wrapped book's lines are about this many columns wide. Shorter ones are verse or headings.
const WRAPPED_COLUMNS = [48, 110];

/** The server counts code points, and JavaScript counts UTF-16 units. */
export function unitsOf(text) {
  if (!/[\ud800-\udbff]/.test(text)) return (offset) => Math.max(0, Math.min(offset, text.length));
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[Math.max(0, Math.min(offset, units.length - 1))];
}

/** Spans for `decorate`, from the server's [start, end] ranges. */
export function spansOf(text, ranges, wrap) {
  const units = unitsOf(text);
  return ranges.map(([start, end], at) => ({
    start: units(start),
    end: units(end),
    wrap: () => wrap(at),
  }));
}

/**
 * Verification ignores direction controls, yet they can make 45 read as 54. So they are blanked,
 * except for those that right-to-left text needs. Offsets stay as they were.
 */
export function inCheckedOrder(text) {
  const isRightToLeft = /(?=\p{L})[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(text);
  return text.replace(isRightToLeft ? /[\u202d\u202e]/g : /\p{Bidi_Control}/gu, "\u2060");
}

/** The same character is drawn differently in each of these languages. "" means unknown. */
export function languageOf(text) {
  const count = (pattern) => text.slice(0, 4000).match(pattern)?.length ?? 0;
  const han = count(/\p{sc=Han}/gu);
  const kana = count(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu);
  const hangul = count(/\p{sc=Hangul}/gu);
  if ((han + kana + hangul) * 4 <= count(/\p{sc=Latin}/gu)) return "";
  if (hangul > han) return "ko";
  if (kana * 10 > han) return "ja";
  return count(/[這為爲們說時來個與無氣後學國]/g) > count(/[这为们说时来个与无气学国]/g)
    ? "zh-Hant"
    : "zh-Hans";
}

/**
 * Fill `parent` with `text`. Each span either wraps its range in the element that `wrap()` makes,
 * or puts what `swap()` makes in its place. A span that crosses the end of another is cut there.
 */
export function decorate(parent, text, spans) {
  const open = [{ element: parent, end: text.length }];
  let at = 0;
  const advance = (to) => {
    for (;;) {
      const { element, end } = open.at(-1);
      const stop = Math.min(to, end);
      if (stop > at) element.append(text.slice(at, stop));
      at = Math.max(at, stop);
      if (end > to || open.length === 1) return;
      open.pop();
    }
  };
  for (const span of [...spans].sort((a, b) => a.start - b.start || b.end - a.end)) {
    advance(span.start);
    const end = Math.min(span.end, open.at(-1).end);
    if (end <= at) continue;
    const made = (span.wrap ?? span.swap)();
    open.at(-1).element.append(made);
    if (span.wrap) open.push({ element: made, end });
    else at = end;
  }
  advance(text.length);
  return parent;
}

export function prose(text, spans = []) {
  return decorate(el("div.prose", { lang: languageOf(text), dir: "auto" }), text, spans);
}

/** Spans that join a hard-wrapped book's lines, so that its paragraphs fit any width. */
export function reflow(text) {
  const spans = [];
  let lineStart = 0;
  for (const found of text.matchAll(/\s+/g)) {
    const breaks = found[0].match(/\r\n|\r|\n/g)?.length;
    const [start, end] = [found.index, found.index + found[0].length];
    const swap = (make) => spans.push({ start, end, swap: make });
    // A line that stays a line keeps its indentation.
    const indent = breaks || !start ? found[0].split(/[\r\n]/).at(-1) : "";
    const swapBreaks = (make) => spans.push({ start, end: end - indent.length, swap: make });
    if (end === text.length) swap(() => "");
    else if (start === 0) swapBreaks(() => "");
    else if (breaks > 1) swapBreaks(() => el("span.gap", {}, "\n\n"));
    else if (
      breaks &&
      isWrapped(text.slice(lineStart, start), text.slice(end, end + 6), !lineStart)
    ) {
      swap(() => jointOf(text.slice(Math.max(0, start - 2), start), text[end]));
    } else if (breaks) swapBreaks(() => "\n");
    if (breaks) lineStart = end;
  }
  return spans;
}

/** What stands between two wrapped lines once they are joined. */
export function jointOf(line, next) {
  const isChinese = (line.at(-1) + next[0]).match(WIDE)?.length === 2;
  return isChinese || /\p{L}-$/u.test(line) ? "" : " ";
}

export function isWrapped(line, next, isFirst = false) {
  const columns = line.length + (line.match(WIDE)?.length ?? 0);
  const [least, most] = WRAPPED_COLUMNS;
  const startsItem = /^([-*•▪>|#]|\d+[.)]\s|[A-Z]:)/.test(next);
  // A passage may begin in the middle of a line.
  const isLongEnough = columns >= least || (isFirst && /^\p{Ll}/u.test(next));
  return isLongEnough && columns <= most && !startsItem && !/[。！？][”’」』）]?$/.test(line);
}

const MOST_HANGING_COLUMNS = 20;

/** If this line of code wraps, the rest goes on further in than the line began. */
export function hanging(element, line) {
  const indent = line.match(/^[ \t]*/)[0].replaceAll("\t", "    ").length;
  // Three columns are not taken for a level of nesting. Tab stops need a multiple of four.
  const columns = indent + (line.startsWith("\t") ? 8 : 3);
  element.classList.add("hanging");
  element.style.setProperty("--hang", `${Math.min(columns, MOST_HANGING_COLUMNS)}ch`);
  return element;
}

/** Spans for the lines of code from `start` to `end`. */
export function codeLines(text, { start, end }) {
  return [...text.slice(start, end).matchAll(/[^\r\n]+/g)].map(({ 0: line, index }) => ({
    start: start + index,
    end: start + index + line.length,
    wrap: () => hanging(el("span"), line),
  }));
}

/** A span that runs over several lines, as one for each. */
export function byLine(text, span) {
  return codeLines(text, span).map((line) => ({ ...line, wrap: span.wrap }));
}
