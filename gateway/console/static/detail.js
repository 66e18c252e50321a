// One fact in a drawer: its versions, the messages behind them, and correcting or forgetting it.

import { call, get, parse } from "./api.js";
import { Trouble, button, el, field, fill, form } from "./dom.js";
import { asText, audience, days, place, tier, time, words } from "./format.js";

const dialog = document.getElementById("detail");
dialog.addEventListener("click", (event) => event.target === dialog && closeDetail());
dialog.addEventListener("close", () => dialog.open || fill(dialog));

export const closeDetail = () => dialog.close();

export const factLink = ({ id, text }) => button(words(text), () => openDetail(id), { class: "link" });

async function openDetail(id) {
  const trouble = new Trouble();
  const content = el("div", { class: "stack" });
  const close = button("Close", closeDetail);
  const top = el("header", { class: "row spread" }, el("span", { class: "muted" }, "Fact"), close);
  fill(dialog, el("div", { class: "stack drawer" }, top, trouble.node, content));
  if (!dialog.open) dialog.showModal();
  close.focus();
  await trouble.during(async () => {
    const found = await get(`console/facts/${encodeURIComponent(id)}`);
    const why = "Agents do not see this fact now: the same person has since said something newer in a group.";
    const hidden = found.hidden && el("p", { class: "notice" }, why);
    fill(
      content,
      el("h2", {}, words(found.fact.text)),
      hidden,
      properties(found.fact),
      actions(found),
      history(found),
    );
  });
}

function properties(fact) {
  const listed = {
    Category: words(fact.category),
    Key: words(fact.key),
    Value: words(asText(fact.value)),
    Audience: audience(fact),
    Standing: fact.standing ? "Yes: it bears on any turn" : "No: it is shown when it matches",
    When: fact.when && days(fact.when),
    Tier: tier(fact.tier),
    "Written by": words(fact.written_by),
    Source: words(fact.source),
    Expires: fact.expires_at && time(fact.expires_at),
    Id: el("code", {}, fact.id),
  };
  const present = Object.entries(listed).filter(([, value]) => value);
  return el(
    "dl",
    {},
    present.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function actions({ fact, place }) {
  const trouble = new Trouble();
  const area = el("div", {});
  const path = `facts/${encodeURIComponent(fact.id)}`;
  const correctButton = button("Correct", askValue);
  const standingButton = button(fact.standing ? "Make ordinary" : "Make standing", () =>
    trouble.once(() => correct({ standing: !fact.standing })),
  );
  const forgetButton = button("Forget", askToForget, { class: "danger" });

  async function correct(change) {
    const reply = await call("PATCH", path, { body: { ...place, ...change } });
    if (area.isConnected) await openDetail(reply.fact.id);
  }

  function offer(focused) {
    trouble.node.textContent = "";
    fill(area, el("div", { class: "row" }, correctButton, standingButton, forgetButton));
    focused?.focus();
  }

  function askValue() {
    const isText = typeof fact.value === "string";
    const input = el("textarea", { rows: 3, required: true, dir: "auto" }, asText(fact.value));
    const save = async () => correct({ value: isText ? input.value : parseValue(input.value) });
    const label = isText ? "New value" : "New value, as JSON";
    const cancel = button("Cancel", () => offer(correctButton));
    const buttons = el("div", { class: "row" }, el("button", { class: "primary" }, "Save"), cancel);
    fill(
      area,
      form({ class: "stack" }, () => trouble.once(save), field(label, input), buttons),
    );
    input.focus();
  }

  function askToForget() {
    const forget = async () => {
      await call("DELETE", path, { body: { ...place } });
      if (area.isConnected) closeDetail();
    };
    const cancel = button("Cancel", () => offer(forgetButton));
    const confirm = button("Forget for good", () => trouble.once(forget), { class: "danger" });
    const warning = el("p", {}, "This removes the fact and its history, and cannot be undone.");
    fill(area, el("div", { class: "stack" }, warning, el("div", { class: "row" }, cancel, confirm)));
    cancel.focus();
  }

  offer();
  return [area, trouble.node];
}

function parseValue(text) {
  try {
    return parse(text);
  } catch {
    throw new Error("This is not JSON. Put text in double quotes.");
  }
}

function history({ fact, versions, truncated }) {
  const entry = ({ version, value, origins }) =>
    el(
      "li",
      { class: version === fact.version && "current" },
      el("p", { class: "muted small" }, `Version ${version}`, version === fact.version && " · current"),
      el("strong", {}, words(asText(value))),
      origins.map(origin),
    );
  return el(
    "section",
    { class: "stack", "aria-label": "History" },
    el("h3", {}, "History"),
    el("ol", { class: "timeline" }, versions.map(entry)),
    truncated &&
      el("p", { class: "notice" }, "Only the newest claims are shown. The history tool lists every version."),
  );
}

function origin({ at, agent, retract, message }) {
  const who = message
    ? [message.sender_name, place(message)].filter(Boolean).join(", ")
    : `${agent}, by a tool call`;
  return el(
    "figure",
    {},
    message && el("blockquote", {}, words(message.text)),
    el("figcaption", { class: "muted small" }, retract && "Taken back by ", words(who), " · ", time(at)),
  );
}
