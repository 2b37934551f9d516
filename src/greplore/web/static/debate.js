// Two personas side by side, round after round.

import { CLOSED, address, go } from "./address.js";
import { isAbort, stream } from "./api.js";
import { availablePersonas } from "./choices.js";
import {
  byId,
  el,
  failure,
  fill,
  keepDraft,
  notice,
  onSingleTap,
  setOptions,
  submitOnEnter,
} from "./dom.js";
import { Saved, newId } from "./saved.js";
import { Statement, UNFINISHED, endingOf, recheckAll, slimmed } from "./statement.js";
import { prose } from "./text.js";

const [motion, floor, notes] = ["motion", "floor", "debate-notes"].map(byId);
const [start, stop, refusal] = ["debate-start", "debate-stop", "debate-refusal"].map(byId);
const sides = ["first", "second"].map(byId);
const saved = new Saved({
  view: "debate",
  noun: "debate",
  isWhole: ({ question, personas, events }) =>
    [question, ...personas].every((text) => typeof text === "string") && events.every(Boolean),
  onChange() {
    if (running?.transcript && !saved.get(running.id)) running.controller.abort();
    draw();
  },
});
let running = null;
let shownId = null;
let hasSpeakers = true;
// New answers scroll into view, until the reader scrolls elsewhere.
let isFollowing = false;

/** The rounds of one debate, built from its events. */
class Transcript {
  #rounds = new Map();
  #personas;

  constructor({ question, personas }) {
    this.#personas = personas;
    this.element = el("div", {}, el("div.motion", {}, prose(question)));
  }

  /** The statement that an event belongs to, if any. */
  statementOf({ debate_round: number, persona }) {
    if (!number) return null;
    if (!this.#rounds.has(number)) {
      const statements = this.#personas.map((name) => new Statement(name));
      const columns = statements.map((statement) => statement.element);
      this.#rounds.set(number, statements);
      this.element.append(el("section.round", {}, el("h2", {}, `Round ${number}`), columns));
    }
    return this.#rounds.get(number)[this.#personas.indexOf(persona)];
  }

  end({ label, message }) {
    for (const statement of [...this.#rounds.values()].flat()) statement.end({ label });
    if (message) this.element.append(failure({ message: String(message) }));
  }
}

export async function enter() {
  await saved.open();
  if (!byId("debate").hidden) update(address());
  await refresh();
}

export async function refresh() {
  recheckAll(floor);
  const names = await availablePersonas(notes);
  const choices = (names ?? []).map((name) => [name, name]);
  sides.forEach((side, at) => {
    setOptions(side, choices, names?.includes(side.value) ? side.value : names?.[at]);
    side.parentElement.hidden = !choices.length;
  });
  hasSpeakers = choices.length >= sides.length;
  showControls();
  if (names && !hasSpeakers) {
    const file = el("code", {}, "NAME.soul.md");
    notes.append(
      notice("A debate needs two personas. To make one, put a ", file, " in an author’s folder."),
    );
  }
}

export function update({ id }) {
  if (!saved.isOpen) return;
  if (!id) return go({ id: saved.all()[0]?.id ?? newId() }, { replace: true });
  saved.show();
  if (id === shownId) return;
  shownId = id;
  fill(refusal);
  draw();
}

function draw() {
  const debate = saved.get(shownId);
  if (debate && running?.id === shownId) return fill(floor, running.transcript.element);
  if (!debate) return fill(floor);
  const transcript = new Transcript(debate);
  for (const event of debate.events) transcript.statementOf(event)?.replay(event);
  transcript.end(debate.ending ?? UNFINISHED);
  fill(floor, transcript.element);
}

function showControls() {
  if (document.activeElement === stop && !running) motion.focus({ preventScroll: true });
  motion.disabled = !hasSpeakers;
  start.disabled = !hasSpeakers || Boolean(running);
  stop.hidden = !running;
}

/** The last debate stays on screen until the server has taken this one on. */
async function hold(request) {
  const run = (running = { id: newId(), controller: new AbortController(), transcript: null });
  const debate = { ...request, id: run.id, title: request.question, events: [] };
  debate.about = request.personas.join(" and ");
  const keep = () => saved.get(run.id) && saved.put(debate);
  fill(refusal);
  showControls();
  isFollowing = true;
  try {
    await saved.open();
    for await (const whole of stream("debate", request, "debate", run.controller.signal)) {
      if (!run.transcript) {
        run.transcript = new Transcript(request);
        saved.put(debate);
        if (!byId("debate").hidden) go({ id: run.id, ...CLOSED });
      }
      const statement = run.transcript.statementOf(whole);
      if (!statement) continue;
      debate.events.push(slimmed(whole));
      statement.hear(debate.events.at(-1));
      if (whole.type !== "answer") continue;
      keep();
      if (isFollowing) statement.element.scrollIntoView();
    }
  } catch (error) {
    debate.ending = endingOf(error);
    if (!run.transcript && !isAbort(error)) fill(refusal, failure(error));
  }
  run.transcript?.end(debate.ending ?? UNFINISHED);
  keep();
  running = null;
  showControls();
}

motion.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (running) return;
  motion.focus();
  hold({
    question: motion.value,
    personas: sides.map((side) => side.value),
    rounds: Number(byId("rounds").value),
  });
});
submitOnEnter(motion);
keepDraft(motion);
onSingleTap(stop, () => running?.controller.abort());
for (const type of ["wheel", "touchmove"])
  addEventListener(type, () => (isFollowing = false), { passive: true });
addEventListener("keydown", ({ key }) => /^(Page|Arrow|Home)/.test(key) && (isFollowing = false));
