// Shows the view that the address names, and handles the keys that work everywhere.

import { CLOSED, address, go, isPlainClick } from "./address.js";
import { onFilesChanged } from "./changes.js";
import * as chat from "./chat.js";
import * as debate from "./debate.js";
import { byId, isComposing, setting } from "./dom.js";
import * as library from "./library.js";
import * as reader from "./reader.js";
import * as search from "./search.js";
import * as verify from "./verify.js";

// A view's `enter` runs when it comes on screen, its `update` at each change of address, and its
// `refresh` when files change while it is on screen.
const VIEWS = { search, verify, chat, debate, library };
const lastStates = {};
let current = null;

function show() {
  const state = address();
  const name = Object.hasOwn(VIEWS, state.view) ? state.view : "search";
  const tabs = [...document.querySelectorAll("nav a")];
  const tab = tabs.find((each) => each.dataset.view === name);
  lastStates[name] = state;
  document.title = `${state.path?.split("/").at(-1) ?? state.q ?? tab.textContent} · greplore`;
  if (name !== current) {
    current = name;
    for (const other of Object.keys(VIEWS)) byId(other).hidden = other !== name;
    for (const each of tabs) each.ariaCurrent = each === tab ? "page" : null;
    byId("trouble").hidden = true;
    VIEWS[name].enter(state).catch(showTrouble);
  }
  VIEWS[name].update?.(state);
  reader.update(state);
}

function showTrouble(error) {
  Object.assign(byId("trouble"), { hidden: false, textContent: error.message });
}

onFilesChanged(() => {
  byId("trouble").hidden = true;
  VIEWS[current].refresh().catch(showTrouble);
  reader.refresh();
});

function switchTo(name) {
  const blank = Object.fromEntries(Object.keys(address()).map((key) => [key, null]));
  go({ ...blank, ...lastStates[name], ...CLOSED, view: name === "search" ? null : name });
}

for (const tab of document.querySelectorAll("[data-view]")) {
  tab.addEventListener("click", (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    switchTo(tab.dataset.view);
  });
}

addEventListener("keydown", (event) => {
  if (isComposing(event) || event.ctrlKey || event.metaKey || byId("gate").open) return;
  if (event.key === "Escape" && address().path) {
    event.preventDefault();
    go(CLOSED);
  } else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    switchTo("search");
    byId("query").focus();
    byId("query").select();
  }
});

const theme = setting("theme");
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
document.documentElement.dataset.theme = theme.get() ?? "";
byId("theme").addEventListener("click", () => {
  const next = (theme.get() || systemTheme()) === "dark" ? "light" : "dark";
  // Choosing what the system has means following the system again.
  theme.set(next === systemTheme() ? "" : next);
  document.documentElement.dataset.theme = theme.get();
});

addEventListener("popstate", show);
addEventListener("addresschange", show);
show();
