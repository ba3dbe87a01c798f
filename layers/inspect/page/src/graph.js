// The schedule as a graph. Each system is drawn below all that it waits for.

import { duration, h } from "./dom.js";

/** @import { Graph, Profile } from "./protocol.js" */

const [WIDTH, HEIGHT, ACROSS, DOWN, MARGIN] = [164, 28, 188, 46, 14];

/**
 * Each node's row, and its place in that.
 * @param {Graph} graph
 * @param {number} perRow
 */
function layOut({ nodes, edges }, perRow) {
  const leaders = nodes.map(() => /** @type {number[]} */ ([]));
  for (const { from, to } of edges) leaders[to]?.push(from);
  /** @type {{row: number, column: number}[]} */
  const places = [];
  /** @type {number[]} */
  const filled = [];
  let floor = 0;
  nodes.forEach(({ schedule }, node) => {
    if (schedule !== nodes[node - 1]?.schedule) floor = filled.length;
    let row = Math.max(floor, ...(leaders[node] ?? []).map((it) => (places[it]?.row ?? 0) + 1));
    while ((filled[row] ?? 0) >= perRow) row += 1;
    places.push({ row, column: filled[row] ?? 0 });
    filled[row] = (filled[row] ?? 0) + 1;
  });
  const widest = Math.max(1, ...filled);
  const points = places.map(({ row, column }) => ({
    x: MARGIN + 40 + (column + (widest - (filled[row] ?? 0)) / 2) * ACROSS,
    y: MARGIN + row * DOWN,
  }));
  return { points, leaders, width: widest * ACROSS + 2 * MARGIN + 56, height: filled.length * DOWN + 2 * MARGIN - 18 };
}

/**
 * The edges that no longer path implies.
 * @param {number[][]} leaders
 */
function direct(leaders) {
  /** @type {Set<number>[]} */
  const ancestors = [];
  return leaders.map((own) => {
    const farther = new Set(own.flatMap((it) => [...(ancestors[it] ?? [])]));
    ancestors.push(new Set([...farther, ...own]));
    return new Set(own.filter((it) => !farther.has(it)));
  });
}

/** @type {{source: Graph, layout: ReturnType<typeof layOut>, nearest: Set<number>[]} | null} */
let cached = null;

/**
 * Only the selected system has all its edges drawn.
 * @param {Graph} graph
 * @param {Profile | null} profile
 * @param {number | null} selected
 * @param {(node: number) => void} select
 */
export function drawGraph(graph, profile, selected, select) {
  if (cached?.source !== graph) {
    const layout = layOut(graph, 3);
    cached = { source: graph, layout, nearest: direct(layout.leaders) };
  }
  const { layout, nearest } = cached;
  const { points, width, height } = layout;
  const isCritical = (/** @type {number} */ node) => profile?.systems[node]?.critical ?? false;
  const edges = graph.edges.map(({ from, to, causes, data }) => {
    const [start, end, isOwn] = [points[from], points[to], from === selected || to === selected];
    if (!start || !end || !(isOwn || nearest[to]?.has(from))) return null;
    const [x1, y1, x2, y2] = [start.x + WIDTH / 2, start.y + HEIGHT, end.x + WIDTH / 2, end.y];
    // One that skips a row goes round the side.
    const bend = Math.min(52, (y2 - y1) / 4);
    const d =
      y2 - y1 > DOWN && Math.abs(x1 - x2) < ACROSS
        ? `M${start.x} ${y1 - HEIGHT / 2}C${start.x - bend} ${y1} ${end.x - bend} ${y2} ${end.x} ${y2 + HEIGHT / 2}`
        : `M${x1} ${y1}C${x1} ${y1 + 16} ${x2} ${y2 - 16} ${x2} ${y2}m-3.5 -5l3.5 5l3.5 -5`;
    const classes = [!data && "rule", isOwn ? "own" : isCritical(from) && isCritical(to) && "critical"];
    return h(
      "path.edge",
      { key: `${from} ${to}`, d, class: classes.filter(Boolean).join(" ") },
      h("title", null, causes.join(", ")),
    );
  });
  const nodes = graph.nodes.map(({ name }, node) => {
    const { x = 0, y = 0 } = points[node] ?? {};
    const timed = profile?.systems[node];
    const props = {
      transform: `translate(${x} ${y})`,
      class: isCritical(node) ? "critical" : timed && !timed.runs.length && "idle",
      role: "button",
      tabindex: 0,
      "aria-label": name,
      "aria-pressed": node === selected,
      onclick: () => select(node),
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && select(node),
    };
    return h(
      "g.node",
      props,
      h("title", null, name),
      h("rect", { width: WIDTH, height: HEIGHT, rx: 6 }),
      h("text", { x: 9, y: 18 }, name.length > 15 ? `${name.slice(0, 14)}…` : name),
      h("text.time", { x: WIDTH - 8, y: 18 }, timed?.runs.length ? duration(timed.running) : ""),
    );
  });
  return h(
    "svg.graph",
    { key: "graph", width, height, role: "group", "aria-label": "The schedule" },
    h("g", null, edges),
    h("g", null, nodes),
  );
}
