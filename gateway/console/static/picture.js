// The graph as a map: labels keep their size at any zoom, and one that has no room waits for a closer look.

import { fill, svg } from "./dom.js";
import { bounds, layout } from "./layout.js";

const PADDING = 60;
const LONGEST_EDGE = 190;
const LABEL_LETTERS = 26;
const LETTER_WIDTH = 6.6;
const LINE_HEIGHT = 15;
const PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const ZOOMS = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 };

export class Picture {
  node = svg("svg", { role: "img", tabindex: 0, "aria-label": "Knowledge graph. Arrow keys move it; + and - zoom." });
  #edges = [];
  #nodes = new Map();
  #view = { x: 0, y: 0, scale: 1 };
  #selected = null;
  #frame;

  constructor(onSelect, signal) {
    const on = (type, listener) => this.node.addEventListener(type, listener, { passive: false });
    let press;
    on("pointerdown", (event) => {
      press = { name: event.target.closest(".node")?.dataset.name ?? null, moved: 0, x: event.x, y: event.y };
      this.node.setPointerCapture(event.pointerId);
    });
    on("pointermove", ({ x, y }) => {
      if (!press) return;
      this.#pan(x - press.x, y - press.y);
      Object.assign(press, { moved: press.moved + Math.hypot(x - press.x, y - press.y), x, y });
    });
    on("pointerup", () => press?.moved < 5 && onSelect(press.name));
    on("lostpointercapture", () => (press = null));
    on("wheel", (event) => {
      event.preventDefault();
      const { left, top } = this.node.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 400), event.x - left, event.y - top);
    });
    on("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in PANS) this.#pan(...PANS[event.key]);
      else if (event.key in ZOOMS) this.zoom(ZOOMS[event.key]);
      else return;
      event.preventDefault();
    });
    addEventListener("resize", () => this.fit(), { signal });
  }

  show(edges) {
    this.#edges = edges;
    this.#nodes = layout(edges, this.node.clientWidth / this.node.clientHeight);
    this.fit();
  }

  select(name) {
    this.#selected = this.#nodes.get(name);
    this.#redraw();
  }

  fit() {
    const { clientWidth, clientHeight } = this.node;
    const { left, top, width, height } = bounds([...this.#nodes.values()]);
    const scale = Math.min(LONGEST_EDGE, (clientWidth - 2 * PADDING) / width, (clientHeight - PADDING) / height);
    const [x, y] = [clientWidth / 2 - (left + width / 2) * scale, clientHeight / 2 - (top + height / 2) * scale];
    this.#view = { x, y, scale };
    this.#redraw();
  }

  zoom(factor, aroundX = this.node.clientWidth / 2, aroundY = this.node.clientHeight / 2) {
    const { x, y, scale } = this.#view;
    const ratio = Math.min(5000, Math.max(2, scale * factor)) / scale;
    this.#view = { x: aroundX + (x - aroundX) * ratio, y: aroundY + (y - aroundY) * ratio, scale: scale * ratio };
    this.#redraw();
  }

  #pan(dx, dy) {
    this.#view.x += dx;
    this.#view.y += dy;
    this.#redraw();
  }

  #redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const [{ x, y, scale }, selected] = [this.#view, this.#selected];
    const spots = new Map();
    for (const node of this.#nodes.values()) {
      const radius = Math.min(3 + 1.5 * Math.sqrt(node.neighbours.size), 12, 2 + scale / 6);
      const dim = Boolean(selected) && node !== selected && !selected.neighbours.has(node);
      const rank = node === selected ? Infinity : node.neighbours.size;
      spots.set(node.name, { name: node.name, x: x + node.x * scale, y: y + node.y * scale, radius, dim, rank });
    }
    const links = this.#edges.map((edge) => {
      const dim = Boolean(selected) && ![edge.subject, edge.object].includes(selected.name);
      return { edge, dim, from: spots.get(edge.subject), to: spots.get(edge.object) };
    });
    const dots = [...spots.values()].map((spot) => dot(spot, spot.name === selected?.name));
    fill(this.node, links.map(arrow), dots, labels([...spots.values()], links));
  }
}

const dot = ({ name, x, y, radius, dim }, selected) =>
  svg(
    "circle",
    { class: `node ${dim ? "dim" : ""} ${selected ? "selected" : ""}`, "data-name": name, cx: x, cy: y, r: radius },
    svg("title", {}, name),
  );

function arrow({ edge, from, to, dim }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const [x, y, head] = [to.x - dx * (to.radius + 2), to.y - dy * (to.radius + 2), Math.min(6, length / 9)];
  const barb = (side) => `${x - head * (dx + side * dy)},${y - head * (dy - side * dx)}`;
  const d = `M${from.x},${from.y}L${x},${y}M${barb(0.55)}L${x},${y}L${barb(-0.55)}`;
  return svg("path", { class: `edge ${edge.audience} ${dim ? "dim" : ""}`, d });
}

/** The best-connected names get their room first, and the edges' words last. */
function labels(spots, links) {
  const lit = spots.filter(({ dim }) => !dim).sort((one, other) => other.rank - one.rank);
  const taken = [];
  const claim = (box) => {
    const clear = (other) =>
      Math.abs(box.x - other.x) > (box.width + other.width) / 2 || Math.abs(box.y - other.y) > LINE_HEIGHT;
    return taken.every(clear) && taken.push(box);
  };
  const label = (text, attributes, x, ys, room = Infinity) => {
    const letters = [...text];
    const shown = letters.length > LABEL_LETTERS ? `${letters.slice(0, LABEL_LETTERS - 1).join("")}…` : text;
    const width = shown.length * LETTER_WIDTH + 8;
    const y = width < room ? ys.find((y) => claim({ x, y, width })) : undefined;
    return y !== undefined && svg("text", { ...attributes, x, y }, shown);
  };
  const names = lit.map(({ name, x, y, radius }) =>
    label(name, { class: "node", "data-name": name }, x, [y + radius + 9, y - radius - 9]),
  );
  const predicates = links
    .filter(({ dim }) => !dim)
    .map(({ edge, from, to }) => {
      const room = Math.hypot(to.x - from.x, to.y - from.y) - 10;
      return label(edge.predicate, { class: "predicate" }, (from.x + to.x) / 2, [(from.y + to.y) / 2], room);
    });
  return [predicates, names];
}
