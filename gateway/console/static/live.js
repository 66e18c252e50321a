// The space's changes as they happen. A hidden tab holds no connection and asks for nothing.

import { parse, request } from "./api.js";

const RETRY_MS = 2000;
const BATCH_MS = 150;
const SILENCE_MS = 40_000; // the gateway sends a comment every second

const live = new EventTarget();

/**
 * `changed` gets the newest update of each slot in a batch, and `amended` those that left the value as it was.
 * `reload` means that some may have been missed.
 */
export function listen({ changed, amended, reload }, signal) {
  live.addEventListener("changed", (event) => changed(event.detail), { signal });
  live.addEventListener("amended", (event) => amended?.(event.detail), { signal });
  live.addEventListener("reload", reload, { signal });
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function visible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

export async function follow(showConnected) {
  for (;;) {
    await visible();
    const stop = new AbortController();
    document.addEventListener("visibilitychange", () => stop.abort(), { signal: stop.signal });
    // However the feed ends, the cure is the same: say so, and open another.
    await read(stop, showConnected).catch(() => {});
    stop.abort();
    showConnected(false);
    if (!document.hidden) await pause(RETRY_MS);
  }
}

// EventSource cannot send a token in a header.
async function read(stop, showConnected) {
  // Only a replica hears of amendments, such as a fact that is found to be standing.
  const query = { scope: "space", replica: true };
  const response = await request("GET", "updates", { query, signal: stop.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  showConnected(true);
  live.dispatchEvent(new Event("reload"));
  let unread = "";
  for (;;) {
    const silence = setTimeout(() => stop.abort(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    const lines = (unread + value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) hear(parse(line.slice("data: ".length)));
  }
}

const batch = new Map();

function hear(update) {
  if (update.kind === "reload") live.dispatchEvent(new Event("reload"));
  if (!update.fact) return;
  if (!batch.size) setTimeout(announce, BATCH_MS);
  const isNews = update.kind === "amended" && batch.get(update.fact.slot)?.kind === "fact";
  batch.delete(update.fact.slot);
  batch.set(update.fact.slot, isNews ? { ...update, kind: "fact" } : update);
}

function announce() {
  const events = Map.groupBy(batch.values(), ({ kind }) => (kind === "amended" ? kind : "changed"));
  for (const [name, detail] of events) live.dispatchEvent(new CustomEvent(name, { detail }));
  batch.clear();
}
