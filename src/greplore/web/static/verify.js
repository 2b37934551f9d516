// Paste an answer, and see each quotation marked.

import { isAbort, latest, post } from "./api.js";
import { offerCollections } from "./choices.js";
import { byId, failure, fill, skippedFiles, warning } from "./dom.js";
import { markedText, verdictList } from "./quotes.js";

const [answer, collection, status, verdicts] = [
  "answer",
  "verify-collection",
  "verify-status",
  "verdicts",
].map(byId);
const nextSignal = latest();

export const enter = () => offerCollections(collection, () => collection.value);

function say(text, tone = "") {
  Object.assign(status, { textContent: text, className: `verdict ${tone}` });
}

async function check() {
  const text = answer.value;
  const signal = nextSignal();
  fill(verdicts);
  say(text.trim() && "Checking…");
  if (!text.trim()) return;
  try {
    const result = await post(
      "verify",
      { text, collection: collection.value, highlight: true },
      signal,
    );
    const { quotes } = result;
    const tone = quotes.every((quote) => quote.verified) ? "good" : "bad";
    const isAnyAbsent = quotes.some((quote) => quote.status === "absent");
    say(result.summary, quotes.length ? tone : "");
    fill(
      verdicts,
      result.warnings.map(warning),
      quotes.length > 0 && markedText(text, { quotes, citations: result.citations }),
      verdictList(quotes),
      isAnyAbsent && skippedFiles(result.skipped),
    );
  } catch (error) {
    if (isAbort(error)) return;
    say("");
    fill(verdicts, failure(error));
  }
}

answer.form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
answer.addEventListener("input", (event) => event.inputType === "insertFromPaste" && check());
answer.addEventListener(
  "keydown",
  (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && check(),
);
collection.addEventListener("change", check);
