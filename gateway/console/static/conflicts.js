// Writes that replaced another agent's value.

import { get } from "./api.js";
import { Trouble, button, el, empty, fill, heading, latest, table } from "./dom.js";
import { asText, badge, time, words } from "./format.js";

const LIMIT = 200;

export function conflicts(signal) {
  const trouble = new Trouble();
  const fresh = latest(signal);
  const results = el("div", { class: "card flush conflicts" });
  const cut = el("p", { class: "notice", hidden: true }, `These are the newest ${LIMIT}.`);

  const load = () =>
    trouble.during(async () => {
      const { entries } = await get("audit", { action: "conflict_resolution", limit: LIMIT + 1 }, fresh());
      const body = el("tbody", {}, entries.slice(0, LIMIT).map(conflictRow));
      const none = empty("No conflicts", "No agent has overwritten another's value.");
      fill(results, entries.length ? table(["Fact", "Overwritten", "Kept", "When"], body) : none);
      cut.hidden = entries.length <= LIMIT;
    });

  load();
  const summary =
    "When one agent overwrites another's value, the newer one is kept and the writer is warned.";
  return [heading("Conflicts", summary, button("Refresh", load)), trouble.node, results, cut];
}

const side = (tag, value, agent) =>
  el("td", {}, el(tag, {}, words(asText(value))), el("div", { class: "muted small" }, words(`by ${agent}`)));

const conflictRow = (entry) =>
  el(
    "tr",
    {},
    el("td", {}, words(`${entry.category} · ${entry.key}`), el("div", {}, badge(entry.audience))),
    side("del", entry.old_value, entry.old_agent),
    side("ins", entry.new_value, entry.agent),
    el("td", {}, time(entry.at)),
  );
