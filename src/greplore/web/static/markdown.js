// Builds an answer from the server's Markdown tokens, with marks laid over its text.

import { el } from "./dom.js";
import { languageOf, unitsOf } from "./text.js";

// Tokens may come from storage, so no name in them is taken on trust.
const BLOCKS = new Set("p h4 blockquote pre ul ol li table tr th td hr".split(" "));
const STYLES = new Set("em strong s code small".split(" "));

/**
 * Each mark has a `start` and an `end`, and `wrap()` makes the element for its text. Without `wrap`
 * the text is left out. A mark that runs over several blocks has an element in each, and all but
 * the last have the class "continued".
 */
export function rendered(text, tokens, marks) {
  const units = unitsOf(text);
  const blocks = [el("div.prose.markdown", { lang: languageOf(text), dir: "auto" })];
  const waiting = [...marks].sort((a, b) => b.start - a.start || a.end - b.end);
  const lastElements = new Map();
  let active = [];
  let open = [];

  /** The element that takes text at an offset, with those of its marks opened around it. */
  function parentAt(at) {
    while (waiting.length && waiting.at(-1).start <= at) active.push(waiting.pop());
    active = active.filter((mark) => mark.end > at);
    if (active.some((mark) => !mark.wrap)) return null;
    const ended = open.findIndex((mark, depth) => mark !== active[depth]);
    if (ended >= 0) open.length = ended;
    for (const mark of active.slice(open.length)) {
      const element = innermost().appendChild(mark.wrap());
      lastElements.get(mark)?.classList.add("continued");
      lastElements.set(mark, element);
      open.push(mark);
    }
    return innermost();
  }
  const innermost = () => lastElements.get(open.at(-1)) ?? blocks.at(-1);

  let at = 0;
  tokens.forEach((token, number) => {
    if (token.span) {
      let end = units(token.span[1]);
      const closesCode = tokens[number + 1]?.close && blocks.at(-1).localName === "pre";
      if (closesCode) end -= text.slice(end - 2, end).match(/\r?\n$|$/)[0].length;
      for (at = units(token.span[0]); at < end;) {
        const parent = parentAt(at);
        const edges = [end, waiting.at(-1)?.start ?? end, ...active.map((mark) => mark.end)];
        const stop = Math.min(...edges);
        parent?.append(styled(text.slice(at, stop), token, parent));
        at = stop;
      }
      // This is the line after an opening fence.
      if (token.styles.includes("small")) innermost().append("\n");
    } else if (token.text) {
      open = open.filter((mark) => mark.end > at);
      innermost().append(token.text);
    } else {
      open = [];
      if (token.open) blocks.push(blocks.at(-1).appendChild(blockOf(token)));
      else if (blocks.length > 1) blocks.pop();
    }
  });
  return blocks[0];
}

function blockOf({ open: tag, number }) {
  const block = el(BLOCKS.has(tag) ? tag : "div", { dir: tag === "pre" ? "ltr" : "auto" });
  if (tag === "li" && number !== undefined) block.value = number;
  return block;
}

function styled(words, { styles, href }, parent) {
  const known = styles.filter((style) => STYLES.has(style));
  // A long path then breaks after a folder, and not inside its line number.
  const pieces = parent.closest(".citation") && words.split(/(?<=\/)/);
  const plain = pieces
    ? el(
        "span",
        {},
        pieces.map((piece) => [piece, el("wbr")]),
      )
    : words;
  const content = known.reduceRight((inner, style) => el(style, {}, inner), plain);
  if (!/^https?:\/\//i.test(href) || parent.closest("a")) return content;
  return el("a.outside", { href, title: href, rel: "noreferrer", target: "_blank" }, content);
}
