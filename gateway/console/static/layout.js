// Where a graph's nodes go. The same graph always gets the same picture.

const ROUNDS = 40;
const MARGIN = 0.8;
const MAX_STRETCH = 1.6;

/** Returns a Map of each name to its node: {name, neighbours, x, y}, in units of about one edge. */
export function layout(edges, aspect) {
  const nodes = new Map();
  const node = (name) => nodes.get(name) ?? nodes.set(name, { name, neighbours: new Set() }).get(name);
  for (const edge of edges) {
    node(edge.subject).neighbours.add(node(edge.object));
    node(edge.object).neighbours.add(node(edge.subject));
  }
  const islands = [];
  const unplaced = new Set(nodes.values());
  for (const first of unplaced) {
    const island = [...distancesFrom(first).keys()];
    for (const member of island) unplaced.delete(member);
    relax(island);
    layFlat(island);
    islands.push(island);
  }
  pack(islands, aspect);
  stretch([...nodes.values()], aspect);
  return nodes;
}

export function bounds(nodes) {
  const [xs, ys] = [nodes.map(({ x }) => x), nodes.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { left, top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

function distancesFrom(start) {
  const distances = new Map([[start, 0]]);
  for (const [node, distance] of distances) {
    for (const next of node.neighbours) if (!distances.has(next)) distances.set(next, distance + 1);
  }
  return distances;
}

/** Nudges each pair toward standing as far apart as it is in the graph, ever more gently. */
function relax(island) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pairs = island.flatMap((one, index) => {
    const distances = distancesFrom(one);
    Object.assign(one, { x: random(), y: random() });
    return island
      .slice(0, index)
      .map((other) => ({ one, other, distance: distances.get(other), turn: random() }));
  });
  pairs.sort((first, second) => first.turn - second.turn);
  const strongest = pairs.reduce((most, { distance }) => Math.max(most, distance ** 2), 1);
  for (let round = 0; round < ROUNDS; round++) {
    const strength = strongest * (0.01 / strongest) ** (round / (ROUNDS - 1));
    for (const { one, other, distance } of pairs) {
      const [dx, dy] = [one.x - other.x, one.y - other.y];
      const apart = Math.sqrt(dx * dx + dy * dy) || 1;
      const pull = (Math.min(1, strength / distance ** 2) * (apart - distance)) / apart / 2;
      one.x -= pull * dx;
      one.y -= pull * dy;
      other.x += pull * dx;
      other.y += pull * dy;
    }
  }
}

/** Turns an island so that its long side runs across, as screens and words do. */
function layFlat(island) {
  const mean = (measure) => island.reduce((sum, node) => sum + measure(node), 0) / island.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const skew = mean(({ x, y }) => 2 * (x - cx) * (y - cy));
  const angle =
    Math.atan2(
      skew,
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const node of island) [node.x, node.y] = [node.x * cos + node.y * sin, node.y * cos - node.x * sin];
}

/** Sets the islands in rows, tallest first. Within a row, low ones are stacked in columns. */
function pack(islands, aspect) {
  const boxes = islands.map((island) => ({ island, ...bounds(island) }));
  boxes.sort((one, other) => other.height - one.height);
  const area = boxes.reduce((sum, box) => sum + (box.width + MARGIN) * (box.height + MARGIN), 0);
  const rowWidth = Math.max(Math.sqrt(area * aspect), ...boxes.map(({ width }) => width));
  let [x, y, columnRight, rowTop, rowBottom] = [0, 0, 0, 0, boxes[0].height];
  for (const box of boxes) {
    if (y + box.height > rowBottom) [x, y] = [columnRight + MARGIN, rowTop];
    if (x + box.width > rowWidth) {
      rowTop = rowBottom + MARGIN;
      [x, y, columnRight, rowBottom] = [0, rowTop, 0, rowTop + box.height];
    }
    for (const node of box.island) [node.x, node.y] = [node.x + x - box.left, node.y + y - box.top];
    columnRight = Math.max(columnRight, x + box.width);
    y += box.height + MARGIN;
  }
}

/** Stretches the picture, within reason, to the shape of its frame. */
function stretch(nodes, aspect) {
  const { width, height } = bounds(nodes);
  const factor = Math.min(MAX_STRETCH, Math.max(1 / MAX_STRETCH, (aspect * (height + 1)) / (width + 1)));
  for (const node of nodes) node.x *= factor;
}
