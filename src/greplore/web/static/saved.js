// Keeps chats, debates and checked texts in the browser, and lists them.
//
// Each has a key of its own in local storage, so two tabs never overwrite each other's work, and
// damage to one spares the rest. The key names the library, since one port may serve several.

import { CLOSED, address, go, link } from "./address.js";
import { libraryId } from "./changes.js";
import { button, byId, el, fill, notice, onSingleTap, timeOf, tried } from "./dom.js";

const TITLE_LENGTH = 120;

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export class Saved {
  #kind;
  #prefix = null;
  // What the browser would not store, by id. It lasts as long as the page.
  #refused = new Map();
  #summary = el("summary");
  #rows = el("ol");
  #list = el("details", {}, this.#summary, el("p", {}, "Kept in this browser only."), this.#rows);
  #notes = el("div", { role: "status" });
  #undo = el("div", { role: "status" });
  #fresh;

  /**
   * `noun` names one record. `isWhole(record)` tells a sound one from a damaged one, and
   * `onChange()` is called when one is deleted, or changed in another tab.
   */
  constructor({ view, noun, isWhole, onChange }) {
    this.#kind = { view, noun, isWhole, onChange };
    this.#fresh = button(`New ${noun}`, () => {
      go({ id: newId(), ...CLOSED });
      byId(view).querySelector("textarea").focus();
    });
    this.#fresh.hidden = true;
    fill(this.#summary, `Saved ${noun}s`);
    fill(byId(`${view}-saved`), this.#list, this.#fresh, this.#undo, this.#notes);
    addEventListener("storage", ({ key }) => {
      if (!this.isOpen || (key !== null && !key.startsWith(this.#prefix))) return;
      this.show();
      onChange();
    });
  }

  async open() {
    this.#prefix ??= `greplore.${location.pathname}.${await libraryId()}.${this.#kind.view}.`;
  }

  get isOpen() {
    return this.#prefix !== null;
  }

  /** A sound record, or null. */
  get(id) {
    return tried(() => {
      const record = JSON.parse(this.#stored(id));
      const isWhole = typeof record.title === "string" && Number.isFinite(record.updated);
      return isWhole && this.#kind.isWhole(record) ? { ...record, id } : null;
    }, null);
  }

  /** The sound records, newest first. */
  all() {
    const records = this.#ids().map((id) => this.get(id));
    return records.filter(Boolean).sort((a, b) => b.updated - a.updated);
  }

  put({ id, title, ...rest }) {
    const short = [...title.trim().slice(0, 2 * TITLE_LENGTH)].slice(0, TITLE_LENGTH).join("");
    this.#store(id, JSON.stringify({ ...rest, title: short, updated: Date.now() }));
    this.show();
  }

  /** The room that this frees goes to what could not be stored. */
  remove(id) {
    this.#refused.delete(id);
    tried(() => localStorage.removeItem(this.#prefix + id));
    for (const [other, text] of [...this.#refused]) this.#store(other, text);
  }

  /** Draws the list. */
  show() {
    const { noun, view } = this.#kind;
    const [records, ids] = [this.all(), this.#ids()];
    const damaged = ids.filter((id) => !records.some((record) => record.id === id));
    fill(this.#summary, `Saved ${noun}s (${ids.length})`);
    const focused = this.#rows.contains(document.activeElement) && document.activeElement.href;
    fill(
      this.#rows,
      records.map(({ id, title, about, persona, updated }) => {
        const opener = link({ view, id, persona, ...CLOSED }, el("bdi", {}, title));
        opener.ariaCurrent = id === address().id ? "true" : null;
        const details = [typeof about === "string" && about, timeOf(updated)].filter(Boolean);
        return this.#row(id, title, opener, el("span", {}, details.join(" · ")));
      }),
      damaged.map((id) => this.#row(id, `A damaged ${noun}`, el("span", {}, `A damaged ${noun}`))),
    );
    if (focused) this.#rows.querySelector("[aria-current]")?.focus();
    this.#fresh.hidden = !ids.includes(address().id);
    const loss =
      `The browser’s storage is full or switched off, so your latest ${noun} lasts only until ` +
      "this page is closed or reloaded. Deleting older ones makes room.";
    if (!this.#refused.size) fill(this.#notes);
    else if (!this.#notes.firstChild) fill(this.#notes, el("p.notice.bad", {}, loss));
  }

  #row(id, title, ...content) {
    const remove = Object.assign(button("Delete"), { ariaLabel: `Delete “${title}”` });
    onSingleTap(remove, () => this.#delete(id, title));
    return el("li", {}, content, remove);
  }

  #delete(id, title) {
    const kept = this.#stored(id);
    const changed = () => {
      this.show();
      this.#kind.onChange();
    };
    this.remove(id);
    const undo = button("Undo", () => {
      this.#store(id, kept);
      fill(this.#undo);
      changed();
      this.#summary.focus();
    });
    fill(this.#undo, notice("Deleted “", el("bdi", {}, title), "”. ", undo));
    changed();
    undo.focus({ preventScroll: true });
  }

  #ids() {
    const keys = tried(() => Object.keys(localStorage), []);
    const own = keys.filter((key) => key.startsWith(this.#prefix));
    return [
      ...new Set([...own.map((key) => key.slice(this.#prefix.length)), ...this.#refused.keys()]),
    ];
  }

  #stored(id) {
    return this.#refused.get(id) ?? tried(() => localStorage.getItem(this.#prefix + id), null);
  }

  #store(id, text) {
    try {
      localStorage.setItem(this.#prefix + id, text);
      this.#refused.delete(id);
    } catch {
      this.#refused.set(id, text);
    }
  }
}
