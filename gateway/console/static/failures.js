// Messages that could not be read, and trying them again.

import { get, post } from "./api.js";
import { Trouble, button, el, empty, fill, heading, latest, table } from "./dom.js";
import { place, plural, time, words } from "./format.js";
import { pause, visible } from "./live.js";

const POLL_MS = 2000;

export function failures(signal) {
  const [reading, replaying] = [new Trouble(), new Trouble()];
  const fresh = latest(signal);
  const results = el("div", { class: "card flush failures" });
  const outcome = el("p", { class: "notice", role: "status" });
  const cut = el(
    "p",
    { class: "notice", hidden: true },
    "Only some are listed. “Replay all” takes every one.",
  );
  const all = button("Replay all", () => replay(), { class: "primary", hidden: true });
  let listed;

  const replay = (ids) =>
    replaying.once(async () => {
      const { replayed } = await post("replay", { ids });
      outcome.textContent = `Sent ${plural(replayed, "message")} through again. Any that fails again stays listed.`;
    });

  const failureRow = ({ id, reason, message }) =>
    el(
      "tr",
      {},
      el("td", {}, words(message.text), el("div", { class: "muted small" }, words(place(message)))),
      el("td", {}, words(reason), el("div", { class: "muted small" }, el("code", {}, id))),
      el("td", {}, time(message.at)),
      el(
        "td",
        {},
        button("Replay", () => replay([id])),
      ),
    );

  async function load() {
    const { failures, truncated } = await get("failures", {}, fresh());
    // Drawing the same list again would take away the keyboard's focus.
    if (listed === JSON.stringify(failures)) return;
    listed = JSON.stringify(failures);
    failures.sort((one, other) => new Date(other.message.at) - new Date(one.message.at));
    const body = el("tbody", {}, failures.map(failureRow));
    const none = empty(
      "No failed messages",
      "A message that cannot be read is kept here until it is replayed.",
    );
    fill(results, failures.length ? table(["Message", "Reason", "Said", "Action"], body) : none);
    all.hidden = !failures.length;
    cut.hidden = !truncated;
  }

  async function poll() {
    while (!signal.aborted) {
      await reading.during(load);
      await pause(POLL_MS);
      await visible();
    }
  }

  poll();
  const summary = "Nothing is lost: fix the cause, then send them through the pipeline again.";
  return [heading("Failed messages", summary, all), reading.node, replaying.node, outcome, results, cut];
}
