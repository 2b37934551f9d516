// Finds a place in a file as it is now, and fetches the lines around it.

import { get } from "./api.js";

// A few screens of a book.
const LINES_BEFORE = 60;
export const LINES_AT_ONCE = 240;
const CHARACTERS_BEFORE = 2000;

export const read = ({ path, signal }, range) =>
  get("read", { path, ...range, layout: true }, signal);

/** The lines and marks that were asked for, as they lie in the file now. */
export async function located(source) {
  const { path, cited, ranges, pin, signal } = source;
  const unmoved = { ...source, line: cited?.[0] ?? 1, offset: ranges[0]?.[0] };
  // A link that was cut short still opens its lines.
  if (!/^(\w+\.){4}/.test(pin) || !cited) return unmoved;
  const { state, shift, span, lines: now, version } = await get("locate", { path, pin }, signal);
  const found = { ...unmoved, state, shift, version, ranges: [], offset: undefined };
  if (state === "markup") return found;
  if (state === "gone") return { ...found, cited: null };
  if (state === "edited")
    return { ...found, cited: now, ranges: [span], line: now[0], offset: span[0] };
  const moved = ranges.map((range) => range.map((at) => at + shift));
  return {
    ...found,
    state: now[0] === cited[0] ? state : "moved",
    cited: [now[0], now[0] + cited[1] - cited[0]],
    ranges: moved,
    line: now[0],
    offset: moved[0]?.[0] ?? span[0],
  };
}

export async function readAround(source, line, offset) {
  const end_line = Math.max(line, 1) + LINES_AT_ONCE;
  const part = await read(source, { start_line: Math.max(1, line - LINES_BEFORE), end_line }).catch(
    // The file ends before that line.
    (error) =>
      error.status === 400 ? read(source, { end_line: LINES_AT_ONCE }) : Promise.reject(error),
  );
  // Very long lines may fill a reply before it reaches the place.
  if (part.next_offset === null || line > part.total_lines) return part;
  if (offset === undefined)
    return part.end_line < line ? read(source, { start_line: line, end_line }) : part;
  if (part.next_offset >= offset + CHARACTERS_BEFORE) return part;
  return read(source, { offset: Math.max(0, offset - CHARACTERS_BEFORE), end_line });
}
