// The verdict on a whole answer, and the reasons why one was not accepted.

import { counted, el } from "./dom.js";
import { toneOf } from "./verdicts.js";

const STOPS = {
  calls: "The limit on searches was reached.",
  tokens: "The limit on tokens was reached.",
  time: "The time limit passed.",
  cancelled: "It was stopped.",
};

/** Such as "2 quotations and 1 figure", of those that have this tone. */
function tally({ quotes, code, figures, citations }, tone) {
  const kinds = [
    [quotes, "quotation"],
    [code, "piece of code", "pieces of code"],
    [figures, "figure"],
    [tone === "good" ? [] : citations, "citation"],
  ];
  const counts = kinds
    .map(([items, ...noun]) => [items.filter((item) => toneOf(item) === tone).length, ...noun])
    .filter(([count]) => count)
    .map((each) => counted(...each));
  return new Intl.ListFormat("en-GB").format(counts);
}

/** A citation alone proves only that lines exist, and an uncited figure may be there by chance. */
export const hasEvidence = ({ quotes, code, figures }) =>
  quotes.length > 0 || code.length > 0 || figures.some((figure) => figure.cited);

/** It is green only if something was checked, and nothing failed or went unchecked. */
export function badgeOf(answer) {
  const { accepted, abstained, mentions, citations } = answer;
  // Hooks can be turned off, so an accepted answer may still hold a false quotation.
  const tones = ["good", "failed", "unread", "uncited", "outdated"];
  const [good, failed, unread, uncited, outdated] = tones.map((tone) => tally(answer, tone));
  const isBad = !accepted || Boolean(failed);
  // That a source happens to hold the same number is no check of a calculation.
  const isCalculated = uncited && /\[calculated\]/i.test(answer.answer);
  const isDoubtful = mentions.length > 0 || unread || outdated || isCalculated;
  const parts = [
    !accepted && "not accepted",
    abstained && "found no answer",
    failed && `${failed} not verified`,
    good && `${good} verified`,
    unread && `${unread} not looked up`,
    outdated && `${outdated} whose source has changed`,
    uncited && `${uncited} not cited`,
    mentions.length > 0 && `${mentions.length} unchecked`,
  ].filter(Boolean);
  const nothing = citations.length ? "cites real lines, quotes nothing" : "nothing to check";
  const text = parts.join(" · ") || nothing;
  if (isBad) return el("span.badge.tag.bad", {}, `✗ ${text}`);
  if (isDoubtful) return el("span.badge.tag.caveat", {}, text);
  if (hasEvidence(answer) && !abstained) return el("span.badge.tag.good", {}, `✓ ${text}`);
  return el("span.badge.tag", {}, text);
}

export function refusalOf(answer) {
  const { stopped, error, feedback, passages, abstained } = answer;
  const stop = error ?? STOPS[stopped];
  if (!answer.answer) return el("p.notice.bad", {}, "No answer came. ", stop);
  const [failed, unread] = [tally(answer, "failed"), tally(answer, "unread")];
  const faults = [
    failed && `Not verified: ${failed}.`,
    unread && `Real, but quoted without being looked up: ${unread}.`,
    !failed && !passages.length && !abstained && "It cites no source.",
  ].filter(Boolean);
  // A server may have checks of its own, of which only their feedback tells.
  const said = el(
    "details",
    { open: !faults.length },
    el("summary", {}, "What the checks told the model"),
    feedback.map((text) => el("p", { dir: "auto" }, text)),
  );
  const lead = "This did not pass its checks, so do not rely on it.";
  const reasons = [lead, ...faults, stop].filter(Boolean).join(" ");
  return el("div.notice.bad.refusal", {}, el("p", {}, reasons), feedback.length > 0 && said);
}
