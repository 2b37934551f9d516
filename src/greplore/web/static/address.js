// The address holds what is on screen, so that it can be shared and Back works.

import { el } from "./dom.js";

export const address = () => Object.fromEntries(new URLSearchParams(location.search));

/** A name that is not UTF-8 holds lone surrogates, which a URL would lose. They are spelt out. */
export function queryOf(parameters) {
  const spelt = (value) =>
    String(value).replace(/\p{Surrogate}/gu, (unit) => JSON.stringify(unit).slice(1, -1));
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return String(new URLSearchParams(given.map(([name, value]) => [name, spelt(value)]))).replaceAll(
    "%2F",
    "/",
  );
}

function urlOf(state) {
  const query = queryOf(state);
  return query ? `?${query}` : location.pathname;
}

export function go(changes, { replace = false } = {}) {
  const url = new URL(urlOf({ ...address(), ...changes }), location.href);
  if (url.href !== location.href) {
    // Results arrive too late for the browser to restore the scrolling itself.
    if (!replace) history.replaceState({ scroll: scrollY }, "");
    history[replace ? "replaceState" : "pushState"](null, "", url);
  }
  dispatchEvent(new Event("addresschange"));
}

export const isPlainClick = (event) =>
  !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** A real link, which also opens in a new tab. */
export function link(changes, ...content) {
  const onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    go(changes);
  };
  return el("a", { href: urlOf({ ...address(), ...changes }), onclick }, ...content);
}

export const linesOf = ({ start_line: start, end_line: end }) =>
  start ? (end > start ? `${start}-${end}` : `${start}`) : "";

const MOST_MARKS_IN_ADDRESS = 12;

/**
 * The part of the address that opens a source. A place's `marks` are the characters to highlight,
 * and its `pin` finds them again once the file is edited.
 */
export function opening(place) {
  const marks = (place.marks ?? []).slice(0, MOST_MARKS_IN_ADDRESS);
  return {
    path: place.path,
    lines: linesOf(place),
    at: marks.map((range) => range.join("-")).join("_"),
    pin: place.pin,
  };
}

export const CLOSED = { path: null, lines: null, at: null, pin: null };

/** The part of the address that changes a search, and starts its results afresh. */
export const searching = (changes) => ({ ...changes, more: null, ...CLOSED });

/** A citation that opens its source, then its page and chapter. */
export function placeOf(place) {
  const cut = place.path.lastIndexOf("/") + 1;
  const folder = el("span.folder", {}, place.path.slice(0, cut));
  const name = el("bdi.name", {}, place.path.slice(cut));
  return [
    link(opening(place), folder, name, `:${linesOf(place)}`),
    place.page && el("span", {}, `page ${place.page}`),
    place.section && el("bdi", {}, place.section),
  ];
}
