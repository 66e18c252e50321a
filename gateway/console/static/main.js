// Signing in, and showing the panel that the address names.

import { get, keepToken, signOut, takeRefusal, token } from "./api.js";
import { conflicts } from "./conflicts.js";
import { closeDetail } from "./detail.js";
import { el, fill } from "./dom.js";
import { facts } from "./facts.js";
import { failures } from "./failures.js";
import { graph } from "./graph.js";
import { follow } from "./live.js";
import { pipeline } from "./pipeline.js";
import { trial } from "./trial.js";

// Each takes a signal that fires when the panel is left, and returns its nodes.
const PANELS = new Map(Object.entries({ pipeline, facts, graph, conflicts, failures, try: trial }));

const byId = (id) => document.getElementById(id);
let shown;

function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return false;
  history.replaceState(null, "", location.pathname);
  keepToken(given);
  return true;
}

function showPanel() {
  const name = PANELS.has(location.hash.slice(1)) ? location.hash.slice(1) : "pipeline";
  shown?.abort();
  shown = new AbortController();
  closeDetail();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Factbus`;
  }
  fill(byId("panel"), PANELS.get(name)(shown.signal));
}

function showConnected(connected) {
  byId("connection").textContent = connected ? "Live" : "Reconnecting…";
  byId("connection").className = `state ${connected ? "good" : "warn"}`;
}

function showGate(reason) {
  byId("gate").hidden = false;
  byId("refusal").textContent = reason;
  byId("token").focus();
}

async function enter() {
  if (!/^[!-~]+$/.test(token())) return signOut("A token has no spaces or special characters.");
  let identity;
  try {
    identity = await get("console/identity");
  } catch (error) {
    return showGate(error.message);
  }
  fill(byId("identity"), el("bdi", {}, identity.agent), " in ", el("strong", {}, identity.space));
  byId("shell").hidden = false;
  showPanel();
  follow(showConnected);
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(byId("token").value);
  location.reload();
});
byId("sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", () => {
  if (takeTokenFromAddress()) return location.reload();
  if (!shown) return;
  showPanel();
  byId("panel").focus();
});

takeTokenFromAddress();
if (token() === null) showGate(takeRefusal());
else enter();
