// Builds elements. A string child is always a text node, and nothing here parses HTML.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "p.notice.bad". Children that are null, false or "" are dropped. */
export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const notice = (...content) => el("p.notice", {}, ...content);
export const failure = (error) => el("p.notice.bad", { role: "alert" }, error.message);

export const button = (label, onclick) => el("button", { type: "button", onclick }, label);

export const timeOf = (when) =>
  new Date(when).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** `choices` are [value, label] pairs. A `chosen` value that is not among them is added. */
export function setOptions(select, choices, chosen) {
  const isKnown = !chosen || choices.some(([value]) => value === chosen);
  const all = isKnown ? choices : [...choices, [chosen, chosen]];
  const listed = [...select.options].map((option) => [option.value, option.text]);
  // New options would close a menu that is open.
  if (JSON.stringify(listed) === JSON.stringify(all)) {
    select.value = chosen || all[0]?.[0];
    return;
  }
  select.replaceChildren();
  for (const [value, label] of all)
    select.append(new Option(label, value, false, value === chosen));
}

// A folder of build output can hold thousands.
const MOST_SKIPS_LISTED = 200;

export function skippedFiles(skipped) {
  if (!skipped.length) return null;
  const rows = skipped
    .slice(0, MOST_SKIPS_LISTED)
    .map(({ path, reason }) => el("li", {}, el("bdi", {}, path), ` — ${reason}`));
  const rest = skipped.length - rows.length;
  return el(
    "details.aside.skipped",
    {},
    el("summary", {}, `${counted(skipped.length, "file")} skipped`),
    el("ul", {}, rows, rest > 0 && el("li", {}, `and ${rest.toLocaleString("en")} more`)),
  );
}

/** Whether a key belongs to an input method. Safari tells so only by the code 229. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function submitOnEnter(textarea) {
  textarea.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    textarea.form.requestSubmit();
  });
}

/** What was typed in the box comes back after a reload, in this tab only. */
export function keepDraft(textarea) {
  const key = `greplore.${location.pathname}.draft.${textarea.id}`;
  textarea.value ||= tried(() => sessionStorage.getItem(key)) ?? "";
  const keep = () => tried(() => sessionStorage.setItem(key, textarea.value));
  addEventListener("pagehide", keep);
  // A phone may discard a hidden page without another event.
  document.addEventListener("visibilitychange", keep);
}

const DOUBLE_TAP_MS = 600;
const DOUBLE_TAP_PIXELS = 30;

/** For a button that goes away when pressed: a double tap must not press what takes its place. */
export function onSingleTap(element, action) {
  element.addEventListener("click", (first) => {
    const swallow = (next) => {
      const distance = Math.hypot(next.clientX - first.clientX, next.clientY - first.clientY);
      if (next.timeStamp - first.timeStamp > DOUBLE_TAP_MS) return listening.abort();
      if (distance > DOUBLE_TAP_PIXELS) return;
      next.preventDefault();
      next.stopPropagation();
    };
    const listening = new AbortController();
    // A click that comes from the keyboard has no count.
    for (const type of first.detail ? ["mousedown", "click"] : [])
      addEventListener(type, swallow, { capture: true, signal: listening.signal });
    action();
  });
}

/** What the action gives, or `otherwise` if the browser's storage is full or switched off. */
export function tried(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

/** A browser may forbid storage, and then a setting lasts as long as the page. */
export function setting(name) {
  let value = null;
  return {
    get() {
      try {
        return value ?? localStorage.getItem(`greplore.${name}`);
      } catch {
        return value;
      }
    },
    set(next) {
      try {
        localStorage.setItem(`greplore.${name}`, next);
        value = null;
      } catch {
        value = next;
      }
    },
  };
}
