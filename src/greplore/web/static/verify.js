// Paste an answer, and see what in it is true to the sources.

import { address, go } from "./address.js";
import { warning } from "./advice.js";
import { isAbort, latest, post } from "./api.js";
import { hasEvidence } from "./badge.js";
import { offerCollections } from "./choices.js";
import { button, byId, el, failure, fill, setOptions, skippedFiles } from "./dom.js";
import { markedText } from "./quotes.js";
import { Saved, newId } from "./saved.js";
import { caveatTags, verdictList } from "./verdicts.js";

const [answer, collection] = ["answer", "verify-collection"].map(byId);
const [status, verdicts] = ["verify-status", "verdicts"].map(byId);
const saved = new Saved({
  view: "verify",
  noun: "text",
  isWhole: (record) => typeof record.text === "string" && typeof record.collection === "string",
  // The box follows a deletion, and its undoing. Another tab's edits leave it alone.
  onChange: () => shown.id && !saved.get(shown.id) !== !shown.text && load(shown.id),
});
const nextSignal = latest();
// The record in the box, with its text as this tab last stored it.
let shown = { id: null, text: "" };
// Whether the text in the box was sent to be checked, and the last verdicts that came.
let isChecked = false;
let result = null;
let isReplacing = false;

export async function enter() {
  // The files may have changed while another view was on screen.
  const again = isChecked && check();
  await Promise.all([again, offerCollections(collection, () => collection.value), open()]);
}

export const refresh = enter;

async function open() {
  await saved.open();
  if (!byId("verify").hidden) update(address());
}

export function update({ id }) {
  if (!saved.isOpen) return;
  // Something was typed before the server said which library it holds.
  if (!shown.id && answer.value) return keep({ asNew: true });
  if (!id) return go({ id: saved.all()[0]?.id ?? newId() }, { replace: true });
  saved.show();
  if (id !== shown.id) load(id);
}

function load(id) {
  const record = saved.get(id);
  shown = { id, text: record?.text ?? "" };
  answer.value = shown.text;
  const choices = [...collection.options].map((option) => [option.value, option.text]);
  setOptions(collection, choices, record?.collection ?? collection.value);
  result = null;
  if (record?.isChecked) check();
  else withdraw();
}

/** A text that takes another's place is saved beside it, and so is one that another tab changed. */
function keep({ asNew = false } = {}) {
  if (!saved.isOpen) return;
  const text = answer.value;
  const isMine = shown.id && (saved.get(shown.id)?.text ?? "") === shown.text;
  const isNew = !isMine || (shown.text !== "" && (asNew || !text.trim()));
  const replace = !shown.id;
  // This is all that is left of a text that was erased letter by letter.
  if (isMine && !text.trim() && shown.text.trim().length <= 2) saved.remove(shown.id);
  shown = { id: isNew ? newId() : shown.id, text: text.trim() && text };
  if (shown.text) saved.put({ ...shown, title: text, collection: collection.value, isChecked });
  if (isNew) go({ id: shown.id }, { replace });
}

function say(text, tone = "", ...tags) {
  fill(status, text, tags).className = `verdict ${tone}`;
}

/** A verdict holds only for the text that was checked. Its failures stay, to mend the text by. */
function withdraw() {
  nextSignal();
  const wasShown = answer.value.trim() && (result || isChecked);
  isChecked = false;
  say(wasShown && "The text has changed. Verify it again.");
  if (!wasShown || !result) return fill(verdicts);
  const failures = ["quotes", "citations", "code", "figures"].map((kind) => [
    kind,
    result[kind].filter((each) => !each.verified),
  ]);
  const list = verdictList(Object.fromEntries(failures));
  fill(verdicts, list && [el("p.aside", {}, "What failed before the change:"), list]);
}

async function check() {
  const text = answer.value;
  if (!text.trim()) return withdraw();
  const signal = nextSignal();
  const before = isChecked && JSON.stringify(result);
  if (!isChecked || !result) fill(verdicts);
  isChecked = true;
  say("Checking…");
  try {
    const request = { text, collection: collection.value, strict: true, highlight: true };
    result = await post("verify", request, signal);
    const tone = result.verified ? (hasEvidence(result) ? "good" : "") : "bad";
    say(result.summary, tone, caveatTags(result.quotes));
    if (JSON.stringify(result) !== before || !verdicts.firstChild) show(text, result);
  } catch (error) {
    if (isAbort(error)) return;
    result = null;
    say("");
    fill(verdicts, failure(error), everywhere());
  }
}

function show(text, checked) {
  const { quotes, citations, code, figures, verified, warnings, skipped } = checked;
  const all = [...quotes, ...citations, ...code, ...figures];
  fill(
    verdicts,
    warnings.map(warning),
    !verified && everywhere(),
    all.length > 0 && markedText(text, checked),
    verdictList(checked),
    all.some((each) => each.status === "absent") && skippedFiles(skipped),
  );
}

function everywhere() {
  const widen = () => {
    collection.value = "";
    submit();
  };
  return collection.value && el("p.aside", {}, button("Check against all collections", widen));
}

function submit() {
  isChecked = false;
  check();
  keep();
}

answer.form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
answer.addEventListener("beforeinput", () => {
  isReplacing = answer.selectionEnd - answer.selectionStart === answer.value.length;
});
answer.addEventListener("input", (event) => {
  if (isReplacing || !answer.value.trim()) result = null;
  withdraw();
  if (event.inputType === "insertFromPaste") check();
  keep({ asNew: isReplacing });
  isReplacing = false;
});
answer.addEventListener(
  "keydown",
  (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(),
);
collection.addEventListener("change", submit);
