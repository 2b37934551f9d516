// The collections, their sizes, and which sources have companions.

import { CLOSED, link, searching } from "./address.js";
import { warning } from "./advice.js";
import { get } from "./api.js";
import { byId, counted, el, failure, fill, skippedFiles } from "./dom.js";

// A folder with no more sources than this is shown open.
const SOURCES_AT_A_GLANCE = 30;
const UNITS = ["bytes", "kB", "MB", "GB", "TB"];

// The folders that the reader has opened (true) or closed (false).
const chosen = new Map();

export const refresh = enter;

export async function enter() {
  const root = await get("library");
  const rows = await rowsOf(root);
  const companions = `${root.compiled.toLocaleString("en")} with companions`;
  const stale = root.stale ? `, ${root.stale.toLocaleString("en")} stale` : "";
  fill(
    byId("library-status"),
    `${counted(root.sources, "source")}, ${sizeOf(root.bytes)}, ${companions}${stale}.`,
  );
  fill(
    byId("shelves"),
    root.warnings.map(warning),
    el("div.shelf", {}, rows),
    skippedFiles(root.skipped),
  );
}

function sizeOf(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), UNITS.length - 1);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power && amount < 10 ? 1 : 0)} ${UNITS[power]}`;
}

const nameOf = (path) => el("bdi", {}, path.split("/").at(-1));

async function rowsOf(folder) {
  const isSmall = folder.sources <= SOURCES_AT_A_GLANCE;
  const rows = [
    ...(await Promise.all(folder.collections.map((each) => folderRow(each, isSmall)))),
    ...folder.files.map(fileRow),
  ];
  if (folder.next_offset === null) return rows;
  const more = el("button", { type: "button" }, "More");
  more.onclick = async () => {
    more.disabled = true;
    more.replaceWith(...(await load(folder.path, folder.next_offset)));
  };
  return [...rows, more];
}

const load = (folder, offset) =>
  get("library", { folder, offset }).then(rowsOf, (error) => [failure(error)]);

/** An open folder comes with its rows, so that the list does not jump when it is drawn again. */
async function folderRow({ path, sources, bytes, compiled, stale }, isSmall) {
  const details = [
    el(
      "span",
      {},
      counted(sources, "source"),
      compiled > 0 && `, ${compiled.toLocaleString("en")} with companions`,
    ),
    stale > 0 && el("span.tag.bad", {}, `${stale.toLocaleString("en")} stale`),
    link(searching({ view: null, collection: path }), "Search"),
  ];
  const summary = el(
    "summary.row",
    {},
    nameOf(path),
    el("span", {}, details),
    el("span", {}, sizeOf(bytes)),
  );
  let open = chosen.get(path) ?? isSmall;
  const shelf = el("div.shelf", {}, open && (await load(path, 0)));
  const row = el("details", { open }, summary, shelf);
  row.addEventListener("toggle", async () => {
    if (row.open === open) return;
    chosen.set(path, (open = row.open));
    if (open) fill(shelf, await load(path, 0));
  });
  return row;
}

function fileRow({ path, bytes, state, companions }) {
  const kinds = Object.entries(companions).map(([kind, companion]) => {
    const tag = link({ ...CLOSED, path: companion }, kind === "faq" ? "FAQ" : kind);
    return Object.assign(tag, { className: state === "stale" ? "tag bad" : "tag good" });
  });
  const remark = state === "stale" ? "stale" : !kinds.length && "no companions";
  const title = link({ ...CLOSED, path }, nameOf(path));
  return el("div.row", {}, title, el("span", {}, remark, kinds), el("span", {}, sizeOf(bytes)));
}
