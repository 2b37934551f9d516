// Calls the server, and asks for the token when the server wants one.

import { queryOf } from "./address.js";
import { byId, setting } from "./dom.js";

const token = setting("token");
let asking = null;

function askForToken(wasRefused) {
  const gate = byId("gate");
  asking ??= new Promise((resolve) => {
    byId("gate-reason").textContent = wasRefused
      ? "The server refused that token. Try again."
      : "Whoever started the server has it. This browser will remember it.";
    byId("token").value = "";
    gate.onclose = () => {
      const given = byId("token").validity.valid && byId("token").value.trim();
      if (given) token.set(given);
      asking = null;
      resolve(given);
    };
    gate.showModal();
  });
  return asking;
}

async function send(url, { mayAsk = true, ...options }) {
  for (;;) {
    const sent = token.get();
    const headers = { ...options.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
    const response = await fetch(url, { ...options, headers }).catch((error) => {
      throw isAbort(error) ? error : new Error("The server does not answer. Is it still running?");
    });
    if (response.ok) return response;
    const { status } = response;
    if (status === 401 && mayAsk && (token.get() !== sent || (await askForToken(sent)))) continue;
    const body = await response.json().catch(() => null);
    const error = new Error(body?.error?.message ?? `The server answered ${status}.`);
    throw Object.assign(error, { status });
  }
}

const posting = (body, signal) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
  signal,
});

export const isAbort = (error) => error.name === "AbortError";

export async function get(route, parameters = {}, signal = undefined) {
  return (await send(`api/${route}?${queryOf(parameters)}`, { signal })).json();
}

/** For a request that the reader did not make, and that must not ask for the token. */
export async function getQuietly(route) {
  return (await send(`api/${route}`, { mayAsk: false })).json();
}

export async function post(route, body, signal) {
  return (await send(`api/${route}`, posting(body, signal))).json();
}

/** Yields a run's events, and throws if it fails or breaks off before the one of type `last`. */
export async function* stream(route, body, last, signal) {
  const response = await send(`api/${route}`, posting(body, signal));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await reader.read().catch((error) => {
      if (isAbort(error)) throw error;
      return { done: true };
    });
    if (done) throw new Error("The connection to the server broke off.");
    const lines = (pending + value).split("\n");
    pending = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.type === "error") throw new Error(event.error.message);
      yield event;
      if (event.type === last) return;
    }
  }
}

/** Each call gives a signal and aborts the one before, so an old reply never replaces a new one. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
