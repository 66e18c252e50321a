// The facts of every audience, with search.

import { get } from "./api.js";
import { factLink } from "./detail.js";
import { Trouble, button, el, empty, field, fill, form, heading, latest, table } from "./dom.js";
import { audience, days, plural, standing, tier, time, words } from "./format.js";
import { listen } from "./live.js";

const TYPING_MS = 250;
const SCREENFUL = 25;

export function facts(signal) {
  const trouble = new Trouble();
  const fresh = latest(signal);
  const rows = new Map();
  const body = el("tbody", {});
  const results = el("div", { class: "card flush facts" });
  const progress = el("span", { class: "muted", role: "status" });
  const more = button("Show more", () => load(next), { hidden: true });
  const news = button("Show new changes", search, { hidden: true, class: "primary" });
  const query = el("input", { type: "search", maxlength: 512, placeholder: "Words, a handle or an agent" });
  const tiers = choice("hot", "warm", "cold");
  const audiences = choice("person", "group", "fleet");
  let next, typing, loading;

  function search() {
    clearTimeout(typing);
    rows.clear();
    fill(body);
    fill(results, table(["Fact", "Audience", "Tier", "Source", "Said"], body));
    news.hidden = true;
    load(null);
  }

  function load(cursor) {
    const filters = { query: query.value.trim(), tier: tiers.value, audience: audiences.value };
    const [cancel, wanted] = [fresh(), rows.size + SCREENFUL];
    loading = trouble.during(async () => {
      progress.textContent = "Searching…";
      try {
        // Each call reads one stretch of the space, so a rare word can take many.
        do {
          const page = await get("console/facts", { ...filters, cursor }, cancel);
          for (const fact of page.facts) put(fact);
          next = cursor = page.next;
          progress.textContent = `Searching older facts… ${rows.size} so far`;
        } while (cursor !== null && rows.size < wanted);
      } finally {
        if (!cancel.aborted) progress.textContent = "";
      }
      more.hidden = next === null;
      showCount();
      if (!rows.size) fill(results, Object.values(filters).some(Boolean) ? noMatch() : noFacts());
    });
  }

  function showCount() {
    progress.textContent = `${next === null ? "" : "The first "}${plural(rows.size, "fact")}`;
  }

  function put(fact) {
    const [old, row] = [rows.get(fact.slot), factRow(fact)];
    const focused = old?.contains(document.activeElement);
    if (old) old.replaceWith(row);
    else body.append(row);
    if (focused) row.querySelector("button").focus();
    rows.set(fact.slot, row);
  }

  // Rows change where they stand. New ones wait to be asked for, so that the list does not move under the pointer.
  function changed(updates) {
    for (const { kind, fact } of updates) {
      if (kind !== "fact") {
        rows.get(fact.slot)?.remove();
        if (rows.delete(fact.slot)) showCount();
      } else if (rows.has(fact.slot)) put(fact);
      else news.hidden = false;
    }
  }

  function amended(updates) {
    for (const { fact } of updates) if (rows.has(fact.slot)) put(fact);
  }

  query.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MS);
  });
  for (const select of [tiers, audiences]) select.addEventListener("change", search);
  const onceLoaded = (handle) => (updates) => loading.then(() => handle(updates));
  listen({ changed: onceLoaded(changed), amended: onceLoaded(amended), reload: search }, signal);
  search();
  return [
    heading("Facts", "Every audience, newest change first. Looking here does not count as a read.", news),
    form(
      { class: "toolbar", role: "search" },
      search,
      field("Search", query),
      field("Tier", tiers),
      field("Audience", audiences),
    ),
    trouble.node,
    results,
    el("footer", { class: "row spread" }, progress, more),
  ];
}

const choice = (...names) =>
  el(
    "select",
    {},
    el("option", { value: "" }, "any"),
    names.map((name) => el("option", {}, name)),
  );

const noMatch = () =>
  empty("No fact matches", "A fact must hold every word. Try fewer, or clear the filters.");

const noFacts = () =>
  empty("No facts yet", el("a", { href: "#try" }, "Say something"), " to make the first.");

const factRow = (fact) =>
  el(
    "tr",
    {},
    el(
      "td",
      {},
      factLink(fact),
      el("div", { class: "muted small" }, words(`${fact.category} · ${fact.key}`)),
      el("div", { class: "muted small" }, standing(fact), fact.when && [" about ", days(fact.when)]),
    ),
    el("td", {}, audience(fact)),
    el("td", {}, tier(fact.tier)),
    el("td", { class: "muted" }, words(fact.source)),
    el("td", {}, time(fact.at)),
  );
