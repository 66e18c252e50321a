// The knowledge graph: a picture, and beside it the same edges as a list.

import { get } from "./api.js";
import { factLink } from "./detail.js";
import { Trouble, button, el, empty, field, fill, form, heading, latest } from "./dom.js";
import { badge, plural, words } from "./format.js";
import { listen } from "./live.js";
import { Picture } from "./picture.js";

export function graph(signal) {
  const trouble = new Trouble();
  const fresh = latest(signal);
  const name = el("input", { type: "search", maxlength: 512, placeholder: "A whole name or a handle" });
  const cut = el("p", { class: "notice", role: "status" });
  const results = el("div", {});
  const list = el("section", { class: "edges", "aria-label": "Edges" });
  const picture = new Picture(select, signal);
  const controls = el(
    "div",
    { class: "row controls" },
    button("+", () => picture.zoom(1.4), { "aria-label": "Zoom in" }),
    button("−", () => picture.zoom(1 / 1.4), { "aria-label": "Zoom out" }),
    button("Fit", () => picture.fit()),
  );
  const legend = el("div", { class: "row legend" }, ["person", "group", "fleet"].map(badge));
  const board = el(
    "div",
    { class: "card flush graph" },
    el("div", { class: "picture" }, picture.node, controls, legend),
    list,
  );
  let edges = [];

  const load = () =>
    trouble.during(async () => {
      const wanted = name.value.trim();
      const found = await get("console/graph", { name: wanted }, fresh());
      edges = found.edges;
      const advice = wanted ? "This name has more." : "Enter a name to see the edges around it.";
      cut.textContent = found.truncated
        ? `The picture is cut at ${plural(edges.length, "edge")}. ${advice}`
        : "";
      fill(results, edges.length ? board : el("div", { class: "card" }, wanted ? noMatch() : noEdges()));
      if (!edges.length) return;
      picture.show(edges);
      select(null);
    });

  function centreOn(wanted) {
    name.value = wanted;
    name.focus();
    load();
  }

  function select(selected) {
    const touching = edges.filter(
      (edge) => selected === null || [edge.subject, edge.object].includes(selected),
    );
    const focused = list.contains(document.activeElement);
    const title = el(
      "h2",
      { tabindex: -1 },
      selected === null ? plural(edges.length, "edge") : words(selected),
    );
    const actions = [
      button("Centre on it", () => centreOn(selected)),
      button("Deselect", () => select(null)),
    ];
    const top = el(
      "header",
      { class: "stack" },
      title,
      selected !== null && el("div", { class: "row" }, actions),
    );
    fill(list, top, el("ul", {}, touching.map(edgeRow)));
    picture.select(selected);
    if (focused) title.focus();
  }

  function edgeRow({ id, subject, predicate, object, audience }) {
    const end = (text) => button(words(text), () => select(text), { class: "link" });
    return el("li", { class: audience }, end(subject), factLink({ id, text: predicate }), end(object));
  }

  // New edges wait for the next load, so the picture holds still. One that is gone must not stay on show.
  function changed(updates) {
    const ids = new Set(edges.map(({ id }) => id));
    if (updates.some(({ kind, fact }) => ids.has(kind === "fact" ? fact.supersedes : fact.id))) load();
  }

  name.addEventListener("input", () => name.value || load());
  listen({ changed, reload: load }, signal);
  load();
  return [
    heading("Graph", "How people and things relate, across every audience.", button("Refresh", load)),
    form({ class: "toolbar", role: "search" }, load, field("Centre on", name), el("button", {}, "Show")),
    trouble.node,
    cut,
    results,
  ];
}

const noMatch = () => empty("No edge touches this name", "Give the whole name. Case does not matter.");

const noEdges = () =>
  empty("No edges yet", "They come from the know tool, and from messages such as “I work at Acme”.");
