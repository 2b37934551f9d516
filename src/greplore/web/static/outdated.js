// Finds the verdicts of an earlier answer that the files no longer bear out.

import { queryOf } from "./address.js";
import { getQuietly } from "./api.js";
import { onFilesChanged } from "./changes.js";

// Whether each pinned passage has changed, by its query. It holds until the files change again.
const known = new Map();
// A long chat has many passages, and the reader's own requests must not wait behind them.
let queue = Promise.resolve();

onFilesChanged(() => known.clear());

function hasChanged({ path, pin }) {
  const query = queryOf({ path, pin });
  const ask = async () => {
    try {
      return ["edited", "gone"].includes((await getQuietly(`locate?${query}`)).state);
    } catch (error) {
      if (error.status !== 404) known.delete(query);
      return error.status === 404;
    }
  };
  if (!known.has(query)) known.set(query, (queue = queue.then(ask)));
  return known.get(query);
}

/** The answer, with `outdated` set on what was verified in a passage since edited or deleted. */
export async function withOutdated(answer) {
  const mark = async (item) =>
    item.verified && item.pin && (await hasChanged(item)) ? { ...item, outdated: true } : item;
  const [quotes, code, figures] = await Promise.all(
    [answer.quotes, answer.code, answer.figures].map((items) => Promise.all(items.map(mark))),
  );
  return { ...answer, quotes, code, figures };
}
