// Say something at one place, and see what an agent is told at another.

import { post } from "./api.js";
import { factLink } from "./detail.js";
import { Trouble, button, el, empty, field, fill, form, heading } from "./dom.js";
import { plural, words } from "./format.js";

const VERDICTS = {
  stored: ["good", "Stored"],
  noise: ["", "Dropped as noise"],
  no_facts: ["", "Kept as a turn, with no facts"],
  pending: ["warn", "Accepted, but not settled yet. See the pipeline"],
  failed: ["bad", "Failed"],
};

// Built once, so that what was typed survives a look at another panel.
let panel;

export function trial() {
  if (panel) return panel;
  const [here, there] = [placeFields("whatsapp"), placeFields("slack")];
  const asking = askCard(there);
  const summary =
    "Say something at one place and ask at another. What you say and link here is really stored.";
  panel = [
    heading("Try it", summary),
    el("div", { class: "pair" }, sayCard(here, asking.again), asking.node),
    linkCard(here, there, asking.again),
  ];
  return panel;
}

function placeFields(firstChannel) {
  const channel = el("input", { value: firstChannel, required: true, maxlength: 64, pattern: "[^:]+" });
  const sender = el("input", { value: "console-test", required: true, maxlength: 256 });
  const group = el("input", { placeholder: "direct chat", maxlength: 256 });
  const read = () => ({
    channel: channel.value.trim(),
    sender: sender.value.trim(),
    group: group.value.trim() || null,
  });
  const fields = [field("Channel", channel), field("Sender", sender), field("Group", group)];
  return {
    node: el("div", { class: "place" }, fields),
    read,
    handle: () => `${read().channel}:${read().sender}`,
  };
}

const card = (title, submit, ...children) =>
  form({ class: "card stack", "aria-label": title }, submit, el("h2", {}, title), children);

function sayCard(place, afterwards) {
  const trouble = new Trouble();
  const text = el(
    "textarea",
    { rows: 2, required: true, dir: "auto" },
    "My meeting with Acme was moved to Thursday",
  );
  const role = el(
    "select",
    {},
    el("option", { value: "user" }, "the person"),
    el("option", { value: "assistant" }, "the assistant"),
  );
  const result = el("div", { class: "stack", role: "status" });

  async function say() {
    fill(result, el("p", { class: "muted" }, "Sending…"));
    const started = performance.now();
    const sent = post("messages", { ...place.read(), text: text.value, role: role.value }, { wait: true });
    const [receipt] = (await sent.finally(() => fill(result))).receipts;
    const [level, verdict] = VERDICTS[receipt.status];
    const took = el("span", { class: "muted small" }, `${Math.round(performance.now() - started)} ms`);
    const made = receipt.facts.map((id, index) => factLink({ id, text: `Open fact ${index + 1}` }));
    fill(
      result,
      el("p", { class: "row" }, el("span", { class: `state ${level}` }, verdict), took, made),
      receipt.reason && el("p", { class: "muted" }, words(receipt.reason)),
    );
    await afterwards();
  }

  const send = el("button", { class: "primary" }, "Say it");
  const fields = [place.node, field("Message", text), field("Said by", role)];
  return card("Say", () => trouble.once(say), fields, send, trouble.node, result);
}

function askCard(place) {
  const trouble = new Trouble();
  const query = el("textarea", { rows: 2, required: true, dir: "auto" }, "When is my Acme meeting?");
  const result = el("div", { class: "stack", role: "status" });

  const ask = () =>
    trouble.once(async () => {
      fill(result);
      const { text, facts, turns } = await post("context", { ...place.read(), query: query.value });
      const why =
        "Nothing that may be seen from here is standing or bears on the question. A direct chat is private to its person.";
      const given = `${plural(facts.length, "fact")} and ${plural(turns.length, "turn")}`;
      const block = [el("p", { class: "muted small" }, `The agent is given ${given}:`), el("pre", {}, text)];
      fill(result, text ? block : empty("No context", why));
    });

  const send = el("button", { class: "primary" }, "Get context");
  const node = card("Ask", ask, place.node, field("Question", query), send, trouble.node, result);
  return { node, again: async () => node.checkValidity() && ask() };
}

function linkCard(here, there, afterwards) {
  const trouble = new Trouble();
  const result = el("p", { class: "notice", role: "status" });
  const pair = el("p", { class: "muted" });
  const describe = () =>
    fill(
      pair,
      "Linking ",
      el("code", {}, here.handle()),
      " and ",
      el("code", {}, there.handle()),
      " shares their private facts.",
    );

  const change = (path, body, report) =>
    trouble.once(async () => {
      fill(result);
      fill(result, report(await post(path, body)));
      await afterwards();
    });
  const link = () =>
    change(
      "links",
      { handles: [here.handle(), there.handle()] },
      ({ handles }) => `One person: ${handles.join(", ")}`,
    );
  const unlink = () =>
    change("unlink", { handle: there.handle() }, ({ handles }) => `${handles[0]} is its own person again.`);

  for (const place of [here, there]) place.node.addEventListener("input", describe);
  describe();
  const buttons = el(
    "div",
    { class: "row" },
    el("button", {}, "Link them"),
    button("Unlink the asker", unlink),
  );
  return card("Same person?", link, pair, buttons, trouble.node, result);
}
