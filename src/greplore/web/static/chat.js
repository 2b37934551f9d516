// Conversations, each with one persona or with the whole library.

import { address, go } from "./address.js";
import { stream } from "./api.js";
import { availablePersonas } from "./choices.js";
import { byId, failure, fill, keepDraft, onSingleTap, setOptions, submitOnEnter } from "./dom.js";
import { Saved, newId } from "./saved.js";
import { Statement, UNFINISHED, endingOf, recheckAll, slimmed } from "./statement.js";
import { prose } from "./text.js";

const [question, persona, turns] = ["question", "persona", "turns"].map(byId);
const [send, stop] = ["chat-send", "chat-stop"].map(byId);
const saved = new Saved({
  view: "chat",
  noun: "chat",
  isWhole: (chat) =>
    typeof chat.persona === "string" &&
    chat.turns.every((turn) => typeof turn.question === "string" && turn.events.every(Boolean)),
  onChange() {
    for (const [id, run] of runs) if (!saved.get(id)) run.controller.abort();
    draw();
  },
});
// The answers that are under way, by the id of their chat. They go on while another is shown.
const runs = new Map();
let shown = { id: null, speaker: "" };
let names = [];

export async function enter() {
  await saved.open();
  if (!byId("chat").hidden) update(address());
  await refresh();
}

export async function refresh() {
  recheckAll(turns);
  names = await availablePersonas(byId("chat-notes"));
  question.disabled = !names;
  showControls();
}

export function update(state) {
  if (!saved.isOpen) return;
  if (!state.id) return resume(state.persona, { replace: true });
  saved.show();
  const speaker = saved.get(state.id)?.persona ?? state.persona ?? "";
  if (state.id === shown.id && speaker === shown.speaker) return;
  const isFirst = !shown.id;
  shown = { id: state.id, speaker };
  draw();
  // A reload returns to where the conversation stands.
  if (isFirst) [...turns.querySelectorAll(".asked")].slice(1).at(-1)?.scrollIntoView();
}

/** Opens the latest chat with a persona, or with any. One must not take another's words as its own. */
function resume(name, options) {
  const chat = saved.all().find((each) => name === undefined || each.persona === name);
  go({ id: chat?.id ?? newId(), persona: chat?.persona ?? name }, options);
}

function showControls() {
  const choices = [["", "the whole library"], ...(names ?? []).map((name) => [name, name])];
  setOptions(persona, choices, shown.speaker);
  if (document.activeElement === stop && !runs.has(shown.id)) question.focus();
  stop.hidden = !runs.has(shown.id);
  send.disabled = !names || runs.has(shown.id);
}

function draw() {
  const run = runs.get(shown.id);
  const kept = saved.get(shown.id)?.turns ?? [];
  fill(
    turns,
    kept.map((turn) => (turn.id === run?.turn.id ? run.elements : replayed(turn))),
  );
  showControls();
}

const statementFor = (speaker) => new Statement(speaker || "The library");

function bubbleOf(text) {
  const asked = prose(text);
  asked.classList.add("asked");
  return asked;
}

function replayed(turn) {
  const statement = statementFor(shown.speaker);
  for (const event of turn.events) statement.replay(event);
  statement.end(turn.ending ?? UNFINISHED);
  return [bubbleOf(turn.question), statement.element];
}

/** Adds to the chat as it is stored now, since another tab may have added to it too. */
function keep({ id, speaker }, turn) {
  const earlier = saved.get(id)?.turns ?? [];
  const all = earlier.some((each) => each.id === turn.id)
    ? earlier.map((each) => (each.id === turn.id ? turn : each))
    : [...earlier, turn];
  saved.put({ id, title: all[0].question, about: speaker, persona: speaker, turns: all });
}

function historyOf(id) {
  return (saved.get(id)?.turns ?? []).flatMap((turn) => {
    const content = turn.events.find((event) => event.type === "answer")?.marked;
    if (!content || typeof content !== "string") return [];
    return [
      { role: "user", content: turn.question },
      { role: "assistant", content },
    ];
  });
}

async function ask(text) {
  const chat = shown;
  const request = { question: text, persona: chat.speaker, history: historyOf(chat.id) };
  const turn = { id: newId(), question: text, events: [] };
  const [asked, statement] = [bubbleOf(text), statementFor(chat.speaker)];
  const run = { turn, elements: [asked, statement.element], controller: new AbortController() };
  runs.set(chat.id, run);
  keep(chat, turn);
  turns.append(...run.elements);
  showControls();
  asked.scrollIntoView();
  try {
    for await (const event of stream("ask", request, "answer", run.controller.signal)) {
      turn.events.push(slimmed(event));
      statement.hear(turn.events.at(-1));
    }
  } catch (error) {
    turn.ending = endingOf(error);
    statement.end(turn.ending);
    if (shown.id === chat.id) question.value ||= text;
  }
  runs.delete(chat.id);
  if (saved.get(chat.id)) keep(chat, turn);
  showControls();
  // A question that is taller than the screen must not hide its answer.
  const isTall = asked.offsetHeight > innerHeight / 3;
  if (turn.ending?.label !== "stopped") (isTall ? statement.element : asked).scrollIntoView();
}

question.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    if (!shown.id) await enter();
  } catch (error) {
    return fill(byId("chat-notes"), failure(error));
  }
  const text = question.value.trim();
  if (runs.has(shown.id) || !shown.id || !text) return;
  question.value = "";
  question.focus();
  ask(text);
});
submitOnEnter(question);
keepDraft(question);
persona.addEventListener("change", () => resume(persona.value));
onSingleTap(stop, () => runs.get(shown.id)?.controller.abort());
