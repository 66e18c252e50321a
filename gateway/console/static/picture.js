// The graph as a map: labels keep their size at any zoom, and one that has no room waits for a closer look.

import { el, fill, svg } from "./dom.js";
import { bounds, layout } from "./layout.js";

const PADDING = 60;
const CONTROLS_HEIGHT = 36;
const LONGEST_EDGE = 190;
const LABEL_LETTERS = 26;
const HUB = 5;
const LINE_HEIGHT = 15;
const PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const ZOOMS = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 };

const ruler = el("canvas", {}).getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

export class Picture {
  node = svg("svg", {
    role: "img",
    tabindex: 0,
    "aria-label": "Knowledge graph. Arrow keys move it; + and - zoom.",
  });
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
    if (!this.node.isConnected) return;
    const { clientWidth, clientHeight } = this.node;
    const { left, top, width, height } = bounds([...this.#nodes.values()]);
    const free = clientHeight - CONTROLS_HEIGHT;
    const scale = Math.min(LONGEST_EDGE, (clientWidth - 2 * PADDING) / width, (free - PADDING) / height);
    const [x, y] = [clientWidth / 2 - (left + width / 2) * scale, free / 2 - (top + height / 2) * scale];
    this.#view = { x, y, scale };
    this.#redraw();
  }

  zoom(factor, aroundX = this.node.clientWidth / 2, aroundY = this.node.clientHeight / 2) {
    const { x, y, scale } = this.#view;
    const ratio = Math.min(5000, Math.max(2, scale * factor)) / scale;
    this.#view = {
      x: aroundX + (x - aroundX) * ratio,
      y: aroundY + (y - aroundY) * ratio,
      scale: scale * ratio,
    };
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
      const radius = Math.min(
        12,
        (2.5 + 2 * Math.sqrt(node.neighbours.size)) * Math.min(1, 0.45 + scale / 150),
      );
      const dim = Boolean(selected) && node !== selected && !selected.neighbours.has(node);
      const rank = node === selected ? Infinity : node.neighbours.size;
      spots.set(node.name, {
        name: node.name,
        x: x + node.x * scale,
        y: y + node.y * scale,
        radius,
        dim,
        rank,
      });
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
    {
      class: `node ${dim ? "dim" : ""} ${selected ? "selected" : ""}`,
      "data-name": name,
      cx: x,
      cy: y,
      r: radius,
    },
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

/** The best-connected names get their room first, and the edges' words last. Only a hub's name may cover a dot. */
function labels(spots, links) {
  const lit = spots.filter(({ dim }) => !dim).sort((one, other) => other.rank - one.rank);
  const dots = lit.map(({ x, y, radius }) => ({ x, y, width: 2 * radius, height: 2 * radius }));
  const taken = dots.filter((_, index) => lit[index].rank >= HUB);

  function label(text, attributes, places, mayCover) {
    const boxes = places.map(([x, y]) => ({ x, y, width: widthOf(text), height: LINE_HEIGHT }));
    const clearOf = (others) => (box) => !others.some((other) => overlap(box, other));
    const free = boxes.filter(clearOf(taken));
    const box = free.find(clearOf(dots)) ?? (mayCover && free[0]);
    if (!box) return null;
    taken.push(box);
    return svg("text", { ...attributes, x: box.x, y: box.y }, shorten(text));
  }

  const names = lit.map(({ name, x, y, radius, rank }) => {
    const [dx, dy] = [radius + widthOf(name) / 2 + 1, radius + LINE_HEIGHT / 2 + 1];
    const places = [
      [x, y + dy],
      [x, y - dy],
      [x + dx, y],
      [x - dx, y],
    ];
    return label(name, { class: rank >= HUB ? "node hub" : "node", "data-name": name }, places, rank >= HUB);
  });
  const roomy = ({ edge, from, to, dim }) =>
    !dim && Math.hypot(to.x - from.x, to.y - from.y) > widthOf(edge.predicate);
  const predicates = links.filter(roomy).map(({ edge, from, to }) => {
    const places = [0.5, 0.38, 0.62].map((part) => [
      from.x + part * (to.x - from.x),
      from.y + part * (to.y - from.y),
    ]);
    return label(edge.predicate, { class: "predicate" }, places, false);
  });
  return [predicates, names];
}

function shorten(text) {
  const letters = [...text.slice(0, 4 * LABEL_LETTERS)];
  return letters.length > LABEL_LETTERS ? `${letters.slice(0, LABEL_LETTERS - 1).join("")}…` : text;
}

const widthOf = (text) => ruler.measureText(shorten(text)).width + 8;

const overlap = (one, other) =>
  Math.abs(one.x - other.x) < (one.width + other.width) / 2 &&
  Math.abs(one.y - other.y) < (one.height + other.height) / 2;
