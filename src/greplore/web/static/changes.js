// Learns which library the server holds, and when its files change.

import { get, getQuietly } from "./api.js";

const PAUSE_MS = 4000;
// A library that is slow to list is asked less often.
const PAUSE_FACTOR = 20;
const LONGEST_PAUSE_MS = 60_000;

const listeners = [];
let known = null;
let isAsking = false;
let isAskedAgain = false;
// Whether the page was filled before any revision was known, as in a tab that opened unseen.
let hasMissed = false;
let timer;

export const onFilesChanged = (listener) => listeners.push(listener);

/** What tells this library from another that is served on the same port some other day. */
export async function libraryId() {
  known ??= await get("revision");
  return known.library;
}

async function look() {
  isAskedAgain = isAsking;
  if (isAsking) return;
  clearTimeout(timer);
  isAsking = true;
  const began = performance.now();
  // If the server is away, the reader's next request says so.
  const now = document.hidden ? null : await getQuietly("revision").catch(() => null);
  isAsking = false;
  // The first reply waits until the files have been read.
  const pause = known ? PAUSE_FACTOR * (performance.now() - began) : 0;
  timer = setTimeout(
    look,
    isAskedAgain ? 0 : Math.min(Math.max(pause, PAUSE_MS), LONGEST_PAUSE_MS),
  );
  isAskedAgain = false;
  hasMissed ||= !now && !known;
  if (!now) return;
  const before = known ?? { ...now, revision: hasMissed ? null : now.revision };
  known = now;
  if (now.library !== before.library) location.reload();
  else if (now.revision !== before.revision) listeners.forEach((listener) => listener());
}

addEventListener("focus", look);
document.addEventListener("visibilitychange", look);
look();
