// One answer as it comes about: the searches, the checks, and then the checked text.

import { link, linesOf, opening } from "./address.js";
import { isAbort } from "./api.js";
import { counted, el, failure, fill, warning } from "./dom.js";
import { markedText, verdictList } from "./quotes.js";
import { languageOf } from "./text.js";

const MOST_PLACES_A_STEP = 3;
const STOPS = {
  calls: "The limit on searches was reached.",
  tokens: "The limit on tokens was reached.",
  time: "The time limit passed.",
};

export class Statement {
  #header;
  #summary = el("summary", {}, "Reading the question…");
  #steps = el("ol");
  #progress = el("details.steps", { open: true }, this.#summary, this.#steps);
  #calls = new Map();
  #isOver = false;

  constructor(speaker) {
    this.#header = el("header", {}, el("h3", { lang: languageOf(speaker) || "en" }, speaker));
    this.element = el("article.statement", { ariaBusy: "true" }, this.#header, this.#progress);
  }

  hear(event) {
    if (event.type === "tool_call") {
      this.#calls.set(event.id, this.#step(event.summary));
      fill(this.#summary, "Looking in the books…");
    } else if (event.type === "tool_result") {
      this.#calls.get(event.id)?.append(...outcomeOf(event));
    } else if (event.type === "check") {
      this.#step(event.accepted ? "The draft passed its check." : "The draft failed its check.");
    } else if (event.type === "answer") {
      this.#show(event);
    }
  }

  /** The run ended. Does nothing if the answer came first. */
  breakOff(error) {
    if (this.#isOver) return;
    this.#finish(el("span.tag", {}, isAbort(error) ? "stopped" : "no answer"));
  }

  fail(error) {
    this.breakOff(error);
    if (!isAbort(error)) this.element.append(failure(error));
  }

  #step(text) {
    return this.#steps.appendChild(el("li", {}, text));
  }

  #finish(tag) {
    this.#isOver = true;
    this.element.ariaBusy = "false";
    this.#progress.open = false;
    this.#progress.hidden = !this.#steps.children.length;
    fill(this.#summary, counted(this.#steps.children.length, "step"));
    this.#header.append(tag);
  }

  #show(answer) {
    this.#finish(tagOf(answer));
    const parts = [
      !answer.accepted && caveatOn(answer),
      ...answer.warnings.map(warning),
      markedText(answer.answer, answer),
      verdictList(answer.quotes, { brief: true }),
    ];
    this.element.append(...parts.filter(Boolean));
  }
}

function outcomeOf({ error, citations }) {
  if (error || !citations.length) return error ? [" — refused"] : [];
  const places = citations.slice(0, MOST_PLACES_A_STEP);
  const links = places.map((place) => link(opening(place), `${place.path}:${linesOf(place)}`));
  return [` — ${counted(citations.length, "passage")}`, ...links];
}

function caveatOn({ answer, stopped, error }) {
  const cause = error ?? STOPS[stopped] ?? "";
  return el(
    "p.notice.bad",
    {},
    answer ? "This did not pass its checks, so do not rely on it. " : "No answer came. ",
    cause,
  );
}

function tagOf({ accepted, abstained, quotes, mentions }) {
  if (!accepted) return el("span.tag.bad", {}, "✗ not accepted");
  // Hooks can be turned off, so an accepted answer may still hold a false quotation.
  const verified = quotes.filter((quote) => quote.verified).length;
  if (verified < quotes.length)
    return el("span.tag.bad", {}, `✗ ${counted(quotes.length - verified, "quotation")} not verified`);
  const checked = verified ? `✓ ${counted(verified, "quotation")} verified` : "";
  if (mentions.length && !abstained)
    return el("span.tag", {}, [checked, `${mentions.length} unchecked`].filter(Boolean).join(", "));
  if (checked) return el("span.tag.good", {}, checked);
  return el("span.tag", {}, abstained ? "found no answer" : "quotes nothing");
}
