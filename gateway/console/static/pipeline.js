// The stages with their lag, the space's figures, and changes as they happen.

import { get } from "./api.js";
import { factLink } from "./detail.js";
import { Trouble, el, empty, fill, heading, latest, svg } from "./dom.js";
import { audience, count, duration, plural, tier, time, words } from "./format.js";
import { listen, pause, visible } from "./live.js";

const POLL_MS = 2000;
const READINGS = 40;
const SLOW_SECONDS = 5;
const RECENT = 8;
const MESSAGE_PATH = ["filter", "extract", "resolve", "index"];
const JOBS = {
  filter: "Drops noise",
  extract: "Finds the claims",
  resolve: "Settles the facts",
  index: "Embeds and classifies",
  commands: "Writes from tools",
  tiers: "Promotes what is read",
  jobs: "Expiry, demotion and backfills",
};
const BACKFILLS = {
  turns: "Making old messages searchable",
  dates: "Reading the dates in old facts",
  embed: "Embedding and classifying old facts",
};

export function pipeline(signal) {
  const trouble = new Trouble();
  const stages = el("section", { class: "stages", "aria-label": "Stages" }, empty("Loading…"));
  const figures = el("section", { class: "figures", "aria-label": "This space" });
  const backfills = el("p", { class: "notice", "aria-label": "Backfills" });
  const lags = new Map();
  const failedLink = el("a", { href: "#failures" }, "Failed messages");

  function show(status) {
    for (const { name, lag } of status.stages)
      lags.set(name, [...(lags.get(name) ?? []), lag].slice(-READINGS));
    const cards = (onPath) =>
      status.stages
        .filter(({ name }) => MESSAGE_PATH.includes(name) === onPath)
        .map((stage) => stageCard(stage, lags.get(stage.name)));
    fill(stages, el("ol", { class: "path" }, cards(true)), el("ul", { class: "aside" }, cards(false)));
    fill(backfills, status.backfills.map(backfill));
    const focused = document.activeElement === failedLink;
    fill(figures, spaceFigures(status, failedLink));
    if (focused) failedLink.focus({ preventScroll: true });
  }

  async function poll() {
    while (!signal.aborted) {
      const started = performance.now();
      await trouble.during(async () => show(await get("status", {}, signal)));
      // The status counts every fact, so the larger the space, the less often it is asked for.
      await pause(Math.max(POLL_MS, 10 * (performance.now() - started)));
      await visible();
    }
  }

  visible().then(poll);
  const summary = "From a message to a fact that every agent knows. All spaces share these stages.";
  return [heading("Pipeline", summary), trouble.node, stages, figures, backfills, recentChanges(signal)];
}

const backfill = ({ name, done, total }) => `${BACKFILLS[name] ?? name}: ${count(done)} of ${count(total)}. `;

function health(stage) {
  if (!stage.consumers) return ["bad", "No worker"];
  if (stage.waiting_for) return ["warn", `Waiting for ${stage.waiting_for}`];
  return stage.oldest_age > SLOW_SECONDS ? ["warn", "Behind"] : ["good", plural(stage.consumers, "worker")];
}

function stageCard(stage, lags) {
  const [level, verdict] = health(stage);
  const oldest = stage.oldest_age > 0 && ` · oldest ${duration(stage.oldest_age)}`;
  return el(
    "li",
    { class: "card stage", "aria-label": stage.name },
    el("header", {}, el("h2", {}, stage.name), el("span", { class: `state ${level}` }, verdict)),
    el("p", { class: "muted small" }, JOBS[stage.name]),
    el("p", { class: "lag" }, el("strong", {}, count(stage.lag)), " waiting"),
    MESSAGE_PATH.includes(stage.name) && sparkline(lags),
    el("p", { class: "muted small work" }, `${count(stage.pending)} in progress`, oldest),
  );
}

function sparkline(lags) {
  const top = Math.max(10, ...lags);
  const start = READINGS - lags.length;
  const points = lags.map((lag, index) => `${start + index},${20 - (19 * lag) / top}`).join(" ");
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${READINGS - 1} 21`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("line", { x1: 0, x2: READINGS, y1: 20, y2: 20 }),
    svg("polygon", { points: `${start},20 ${points} ${READINGS - 1},20` }),
    svg("polyline", { points }),
  );
}

function spaceFigures({ tiers, backlog, failed, dead_letters, model }, failedLink) {
  const figure = (title, number, ...notes) =>
    el(
      "div",
      {},
      el("h2", {}, title),
      el("strong", {}, count(number)),
      el("p", { class: "muted small" }, notes),
    );
  const perTier = Object.entries(tiers).map(([name, number]) =>
    el("span", {}, tier(name), ` ${count(number)}`),
  );
  return [
    figure("Facts", tiers.hot + tiers.warm + tiers.cold, perTier),
    figure("Backlog", backlog, "accepted, not yet settled"),
    figure(failedLink, failed, plural(dead_letters, "dead letter")),
    figure("Model calls", model.calls, plural(model.prompt_tokens + model.completion_tokens, "token")),
  ];
}

function recentChanges(signal) {
  const trouble = new Trouble();
  const list = el("ul", { class: "changes" });
  const fresh = latest(signal);
  let loading;

  function add(updates) {
    const slots = new Set(updates.map(({ fact }) => fact.slot));
    for (const row of [...list.children]) if (slots.has(row.dataset.slot)) row.remove();
    list.prepend(...updates.slice(-RECENT).reverse().map(changeRow));
    for (const row of [...list.children].slice(RECENT)) row.remove();
  }

  function reload() {
    loading = trouble.during(async () => {
      const { facts } = await get("console/facts", {}, fresh());
      fill(
        list,
        facts.slice(0, RECENT).map((fact) => changeRow({ kind: "fact", fact })),
      );
      list.classList.add("loaded");
    });
  }

  reload();
  listen({ changed: (updates) => loading.then(() => add(updates)), reload }, signal);
  return el(
    "section",
    { class: "card flush", "aria-label": "Latest changes" },
    el("h2", {}, "Latest changes"),
    trouble.node,
    list,
    empty(
      "Nothing yet",
      "Facts appear here as they are learned. ",
      el("a", { href: "#try" }, "Say something"),
      ".",
    ),
  );
}

function changeRow({ kind, fact }) {
  const held = kind === "fact";
  const what = held ? (fact.version > 1 ? "changed" : "new") : kind;
  // What was forgotten or erased must not linger on an operator's screen.
  const gone = words(fact.key ? `${fact.category} · ${fact.key}` : "An erased fact");
  return el(
    "li",
    { "data-slot": fact.slot },
    el("span", { class: `change ${what}` }, what),
    held ? factLink(fact) : el("span", { class: "muted" }, gone),
    audience(fact),
    held && time(fact.at),
  );
}
