// One answer as it comes about: the searches, the checks, and then the checked text.

import { link, linesOf, opening } from "./address.js";
import { warning } from "./advice.js";
import { isAbort } from "./api.js";
import { badgeOf, refusalOf } from "./badge.js";
import { counted, el, failure, fill, timeOf } from "./dom.js";
import { withOutdated } from "./outdated.js";
import { markedText } from "./quotes.js";
import { languageOf } from "./text.js";
import { caveatTags, verdictList } from "./verdicts.js";

const MOST_PLACES_A_STEP = 3;

/** The page was closed while it ran, or it is running in another tab. */
export const UNFINISHED = { label: "unfinished" };

// Leaving the page cuts its connections, which is no fault of the server's.
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));
addEventListener("pageshow", () => (isLeaving = false));

/** How a run ended without its answer, in a form that can be stored. */
export function endingOf(error) {
  if (isAbort(error)) return { label: "stopped" };
  return isLeaving ? UNFINISHED : { label: "no answer", message: error.message };
}

const statements = new WeakMap();

/** Compares the answers within an element with the files as they are now. */
export function recheckAll(parent) {
  for (const element of parent.querySelectorAll(".statement")) statements.get(element).recheck();
}

/** An event with its time, and without the bulk that is never shown, since storage is small. */
export function slimmed({ arguments: _, ...event }) {
  if (event.type === "tool_result") {
    const { citations } = event;
    return { ...event, found: citations.length, citations: citations.slice(0, MOST_PLACES_A_STEP) };
  }
  if (event.type !== "answer") return event;
  const passages = event.passages.map((each) => (each.memory_id ? each : { path: each.path }));
  return { ...event, passages, at: Date.now() };
}

export class Statement {
  #header;
  #summary = el("summary", {}, "Reading the question…");
  #steps = el("ol");
  #progress = el("details.steps", { open: true }, this.#summary, this.#steps);
  #calls = new Map();
  #isOver = false;
  // The answer as it came, as it is drawn, and the elements that draw it.
  #answer = null;
  #drawn = null;
  #parts = [];

  constructor(speaker) {
    this.#header = el("header", {}, el("h3", { lang: languageOf(speaker) || "en" }, speaker));
    this.element = el("article.statement", { ariaBusy: "true" }, this.#header, this.#progress);
    statements.set(this.element, this);
  }

  /** Takes an event as `slimmed` gives it. */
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
      this.#answer = event;
    }
  }

  /** The same for an event from storage, which may be damaged. */
  replay(event) {
    try {
      this.hear(event);
      if (event.type === "answer") this.recheck();
    } catch {
      this.end({ label: "damaged", message: "What the browser kept of this cannot be read." });
    }
  }

  /** Takes the ticks from what the files no longer say. */
  async recheck() {
    if (!this.#answer) return;
    const now = await withOutdated(this.#answer);
    if (JSON.stringify(now) !== JSON.stringify(this.#drawn)) this.#show(now);
  }

  /** The run is over. Does nothing if the answer came first. */
  end({ label, message }) {
    if (this.#isOver) return;
    this.#finish(el("span.tag", {}, String(label)));
    if (message) this.element.append(failure({ message: String(message) }));
  }

  #step(text) {
    return this.#steps.appendChild(el("li", {}, text));
  }

  #finish(...tags) {
    this.#isOver = true;
    this.element.ariaBusy = "false";
    this.#progress.open = false;
    this.#progress.hidden = !this.#steps.children.length;
    fill(this.#summary, counted(this.#steps.children.length, "step"));
    this.#header.append(...tags.filter(Boolean));
  }

  #show(answer) {
    // The warning about skipped files also comes for a mention, where it means nothing.
    const hasFailures = [answer.quotes, answer.code, answer.figures, answer.citations]
      .flat()
      .some((each) => !each.verified);
    const warnings = answer.warnings.filter((text) => hasFailures || !text.startsWith("`absent`"));
    const parts = [
      !answer.accepted && refusalOf(answer),
      ...warnings.map(warning),
      answer.answer && markedText(answer.answer, answer),
      verdictList(answer, { brief: true }),
    ];
    const time = el("time", { title: "The verdicts are of the files as they were then" });
    const tags = [badgeOf(answer), ...caveatTags(answer.quotes), fill(time, timeOf(answer.at))];
    for (const part of this.#parts) part.remove();
    this.#finish(...tags);
    this.element.append(...parts.filter(Boolean));
    this.#parts = [...tags, ...parts].filter(Boolean);
    this.#drawn = answer;
  }
}

function outcomeOf({ error, found, citations }) {
  if (error || !found) return error ? [" — refused"] : [];
  // A memory has no pin, and no file to open.
  const places = citations.filter((place) => place.pin);
  const links = places.map((place) => link(opening(place), `${place.path}:${linesOf(place)}`));
  return [` — ${counted(found, "passage")}`, ...links];
}
