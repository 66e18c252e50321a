// Building the page. Strings only ever become text nodes or attribute values.

export const el = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Lists are flattened, and false and null are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const heading = (title, summary, ...tools) =>
  el(
    "header",
    { class: "heading" },
    el("div", {}, el("h1", {}, title), el("p", { class: "muted" }, summary)),
    tools,
  );

export const empty = (title, ...advice) =>
  el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, advice));

export const field = (label, control) => el("label", { class: "field" }, label, control);

export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, label);

export const table = (columns, body) =>
  el(
    "table",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        columns.map((name) => el("th", { scope: "col" }, name)),
      ),
    ),
    body,
  );

export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el("form", { ...attributes, onsubmit }, children);
}

/** Where a part of the page says what went wrong. It takes no room while all is well. */
export class Trouble {
  node = el("p", { class: "notice bad", role: "alert" });
  #busy = false;

  async during(work) {
    try {
      await work();
      this.node.textContent = "";
    } catch (error) {
      if (error.name !== "AbortError") this.node.textContent = error.message;
    }
  }

  /** For writes: a second press is ignored while the first is under way. */
  async once(work) {
    if (this.#busy) return;
    this.#busy = true;
    await this.during(work);
    this.#busy = false;
  }
}

/** Returns a maker of signals, each of which cancels the one before, so a slow answer cannot replace a newer one. */
export function latest(signal) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([signal, current.signal]);
  };
}
