// The server's advice is written for the command line. Here it gets the page's words and controls.

import { link, searching } from "./address.js";
import { el, notice } from "./dom.js";

const mode = (name, words) => link(searching({ mode: name }), words);

// Each gives what takes the place of its pattern.
const REWORDINGS = [
  [/^Did you mean "(.+)"\?$/s, (q) => ["Did you mean ", link(searching({ q }), q), "?"]],
  [/use phrase mode/, () => mode("phrase", "match the phrase")],
  [
    /phrase or auto mode/,
    () => [mode("phrase", "matching the phrase"), ", or ", mode(null, "by relevance")],
  ],
  [/auto mode/, () => mode(null, "matching by relevance")],
  [/phrase mode/, () => mode("phrase", "matching the phrase")],
  [/Narrow it, or give a longer time-out/, () => "Narrow it, or choose a collection"],
  [/No file is in view\..*/, () => "There is no file to search."],
  [/The offset is past the last result/, () => "There are no more passages"],
  [/Search again, or run `greplore cache warm`/, () => "Try again in a moment"],
  [/`absent`/, () => "“Not in the sources”"],
  [/`([^`]+)`/, (name) => el("code", {}, name)],
];

export function reworded(text) {
  for (const [pattern, replace] of REWORDINGS) {
    const found = text.match(pattern);
    if (!found) continue;
    const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
    return [reworded(before), replace(found[1]), reworded(after)];
  }
  return text;
}

export const warning = (text) => notice(reworded(text));
