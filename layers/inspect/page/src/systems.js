// The schedule, and where time and memory go.

import { chart, scale, usualRange, valueAt } from "./charts.js";
import { bytes, count, duration, empty, h, prose } from "./dom.js";
import { drawGraph } from "./graph.js";
import { ask, call, Refusal } from "./rpc.js";
import { moment, redraw, shownFrame, state, typeLabel } from "./state.js";
import { latestFrameTimes } from "./timebar.js";

/** @import { Graph, Profile, Results } from "./protocol.js" */

/** @type {Graph | null} */
let graph = null;
/** @type {Profile | Refusal | null} */
let profile = null;
/** @type {Results["world.list_storages"] | Refusal} */
let storages = [];
/** @type {number | null} */
let selected = null;

/** @param {number} node */
function select(node) {
  selected = selected === node ? null : node;
  redraw();
  document.querySelector(".node[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child} summary
 * @param {...import("./dom.js").Child} contents
 */
function block(title, summary, ...contents) {
  return h(
    "section.block",
    { "aria-label": title },
    h("header", null, h("h3", null, title), h("span.hint", null, summary)),
    ...contents,
  );
}

function timeline() {
  if (!profile || profile instanceof Refusal)
    return block("Timeline", null, h("p.hint", null, profile && prose(profile.message)));
  const { systems, took, critical, frame } = profile;
  const runs = systems.flatMap((system, node) => system.runs.map((run) => ({ ...run, system, node })));
  const length = runs.reduce((most, it) => Math.max(most, it.start + it.running), took);
  const workers = [...new Set(runs.map((it) => it.worker ?? -1))].sort((a, b) => a - b);
  const bar = (/** @type {(typeof runs)[0]} */ { start, running, system, node }) =>
    h(
      "button.run",
      {
        class: system.critical && "critical",
        style: `left: ${(100 * start) / length}%; width: ${(100 * running) / length}%`,
        title: `${system.name}: ${duration(running)}`,
        "aria-pressed": node === selected,
        tabindex: -1,
        onclick: () => select(node),
      },
      running > length / 25 && system.name,
    );
  const lane = (/** @type {number} */ worker) => [
    h("span.hint", null, worker < 0 ? "Game thread" : `Worker ${worker}`),
    h("div.thread", null, runs.filter((it) => (it.worker ?? -1) === worker).map(bar)),
  ];
  const axis = h(
    "div.axis",
    null,
    [0, 0.25, 0.5, 0.75, 1].map((share) => h("span", null, share ? duration(share * length) : "0")),
  );
  const summary = [
    `frame ${count(frame)} took ${duration(took)}`,
    h("span.swatch"),
    `critical path ${duration(critical)}`,
  ];
  return block("Timeline", summary, h("div.timeline", null, workers.map(lane), h("span"), axis));
}

function frameTimes() {
  const series = latestFrameTimes();
  const sorted = series.values.filter((it) => it !== null).sort((a, b) => a - b);
  const [median, worst, shown] = [sorted[sorted.length >> 1] ?? 0, sorted.at(-1) ?? 0, valueAt(series, shownFrame())];
  const summary = `${shown === null ? "" : `${duration(shown)} now, `}median ${duration(median)}, slowest ${duration(worst)}`;
  const range = usualRange(series);
  return block(
    "Frame times",
    summary,
    h("div.scaled", null, chart(series, "Frame times", range), scale(range, duration)),
  );
}

/**
 * @param {string[]} head
 * @param {HTMLElement[]} rows
 */
const table = (head, rows) =>
  h(
    "table.rows.figures",
    null,
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        head.map((it) => h("th", null, it)),
      ),
    ),
    h("tbody", null, rows),
  );

/**
 * @param {number} share
 * @param {string} label
 */
const meter = (share, label, kind = "") =>
  h(
    "td",
    null,
    h("span.meter", { class: kind }, h("span", { style: `width: ${100 * share}%` })),
    h("span.figure", null, label),
  );

function storageTable() {
  if (storages instanceof Refusal) return block("Storages", null, h("p.hint", null, prose(storages.message)));
  const rows = storages.map((it) =>
    h(
      "tr",
      { key: it.name },
      h("td", null, typeLabel(it.name)),
      h("td", null, count(it.count), it.disabled > 0 && h("span.hint", null, ` + ${count(it.disabled)} disabled`)),
      h("td", null, it.bytes === null ? "?" : bytes(it.bytes)),
      meter(it.fullness, `${Math.round(100 * it.fullness)}%`),
    ),
  );
  const total = storages.reduce((sum, it) => sum + (it.bytes ?? 0), 0);
  return block("Storages", `${bytes(total)} in all`, table(["Component", "Count", "Memory", "Fullness"], rows));
}

function systemTable() {
  const systems = profile && !(profile instanceof Refusal) ? profile.systems : [];
  const slowest = systems.reduce((most, it) => Math.max(most, it.running), 0.001);
  const rows = systems.map((it, node) =>
    h(
      "tr",
      { "aria-selected": node === selected, class: !it.runs.length && "idle", onclick: () => select(node) },
      h("td", null, it.name),
      h("td", null, it.skipped ? "skipped" : it.runs.length),
      meter(it.running / slowest, duration(it.running), it.critical ? "critical" : ""),
    ),
  );
  return block("Systems", null, table(["System", "Runs", "Time"], rows));
}

/** @param {Graph} graph */
function details({ nodes, edges }) {
  const node = nodes[selected ?? -1];
  if (!node) return h("p.about.hint", null, "Select a system to see its data, and all that it waits for.");
  const waits = edges
    .filter((it) => it.to === selected)
    .map((it) => `${nodes[it.from]?.name} (${it.causes.join(", ")})`);
  const line = (/** @type {string} */ term, /** @type {string[]} */ items) =>
    items.length
      ? [
          h("dt", null, term),
          h(
            "dd",
            null,
            items.map((it) => h("span.chip", null, it)),
          ),
        ]
      : [];
  return h(
    "dl.about",
    null,
    h("h3", null, node.name),
    line("Writes", node.writes),
    line(
      "Reads",
      node.reads.filter((it) => it !== "EntitiesRes"),
    ),
    line("Waits for", waits),
  );
}

/** @type {import("./state.js").View} */
export const systemsView = {
  async load() {
    const timed = ask("schedule.profile", { frame: state.frame ?? undefined });
    [profile, storages, graph] = await Promise.all([
      timed,
      ask("world.list_storages", moment()),
      graph ?? call("schedule.graph"),
    ]);
    // The game may have changed its schedule.
    const names = profile instanceof Refusal ? null : profile.systems.map((it) => it.name).join();
    if (names !== null && names !== graph.nodes.map((it) => it.name).join()) graph = await call("schedule.graph");
  },
  render() {
    const drawn =
      graph?.nodes.length && drawGraph(graph, profile instanceof Refusal ? null : profile, selected, select);
    return [
      h(
        "section.pane",
        { key: "times" },
        h("div.scroll", null, timeline(), frameTimes(), h("div.columns", null, systemTable(), storageTable())),
      ),
      h(
        "section.pane.detail.wide",
        { key: "graph" },
        h("div.toolbar", null, h("h2", null, "Schedule"), h("span.hint", null, "solid: shared data, dashed: a rule")),
        h("div.scroll", null, drawn || empty(graph ? "No systems" : "Loading…")),
        graph && details(graph),
      ),
    ];
  },
};
