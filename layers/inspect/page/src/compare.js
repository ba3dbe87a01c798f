// What differs between two frames.

import { count, empty, h, pager, prose } from "./dom.js";
import { ask, Refusal } from "./rpc.js";
import { follow, goTo, noteName, shownFrame, state, typeLabel, update } from "./state.js";
import { entityLink, exact, preview, whoButton } from "./values.js";

/** @import { Difference, Results } from "./protocol.js" */

const PAGE = 100;

/** Where one is null, it follows the frame that the page shows. @type {{from: number | null, to: number | null}} */
const chosen = { from: null, to: null };
/** @type {string | null} */
let type = null;
let offset = 0;
/** @type {Results["history.compare"] | Refusal | null} */
let comparison = null;

function frames() {
  const to = chosen.to ?? shownFrame();
  return { from: chosen.from ?? Math.max(to - 1, state.status?.history?.first ?? 0), to };
}

/** @param {number} first */
function turnTo(first) {
  offset = first;
  update();
}

/**
 * @param {"from" | "to"} end
 * @param {string} label
 */
function frameInput(end, label) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    chosen[end] = target.value === "" ? null : Math.max(0, Math.round(Number(target.value)));
    turnTo(0);
  };
  return h(
    "label.frame",
    null,
    label,
    h("input", { type: "number", min: 0, value: chosen[end], placeholder: frames()[end], onchange }),
  );
}

/** @param {Difference} difference */
function rows(difference) {
  const { kind, change, entity, entity_name, name, target, fields, value } = difference;
  const role = { entity: {}, component: { component: name }, link: { relation: name }, resource: { resource: name } }[
    kind
  ];
  const whole = { ...(entity === null ? {} : { entity }), ...role };
  const verb = kind === "entity" ? ({ added: "spawned", removed: "deleted" }[change] ?? change) : change;
  const other = target === null ? value !== undefined && value !== null && preview(value) : entityLink(target);
  const lines = fields.length && change === "changed" ? fields : [null];
  return lines.map((field, position) => {
    const followed = { ...whole, ...(field ? { path: field.path } : {}) };
    const who = whoButton(followed);
    const ask = () => {
      goTo(frames().to);
      follow(followed);
    };
    return h(
      "tr",
      { class: position > 0 && "continued" },
      h(
        "td",
        null,
        position === 0 && (entity === null ? h("span.hint", null, "resource") : entityLink(entity, entity_name)),
      ),
      h("td", null, position === 0 && h("span.verb", { class: change }, verb)),
      h("td.data", null, typeLabel(name), field?.path && h("span.key", null, `.${field.path}`)),
      h("td.data", null, field ? preview(field.before, exact) : change === "removed" && other),
      h("td.data", null, field ? preview(field.after, exact) : change !== "removed" && other),
      h("td.tools", { onclick: ask }, who),
    );
  });
}

function table() {
  if (!state.status?.history)
    return empty("There are no frames to compare", prose(state.status?.note ?? "No frame has run yet."));
  if (comparison instanceof Refusal) return empty("These frames cannot be compared", prose(comparison.message), ".");
  if (!comparison) return empty("Loading…");
  const { from, to } = frames();
  if (!comparison.total)
    return empty(
      "Nothing differs",
      `Frames ${count(from)} and ${count(to)} are the same${type === null ? "" : " in that"}.`,
    );
  const head = ["Entity", "Change", "What", `Frame ${count(from)}`, `Frame ${count(to)}`, ""];
  return h(
    "table.rows.differences",
    { key: "table", "aria-label": "Differences" },
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        head.map((it) => h("th", null, it)),
      ),
    ),
    h("tbody", null, comparison.differences.map(rows)),
  );
}

/** @type {import("./state.js").View} */
export const compareView = {
  async load() {
    comparison = await ask("history.compare", { ...frames(), name: type ?? undefined, offset, limit: PAGE });
    if (comparison instanceof Refusal) return;
    for (const it of comparison.differences) if (it.entity) noteName(it.entity, it.entity_name);
    if (offset > 0 && offset >= comparison.total) turnTo(0);
  },
  render() {
    const { counts = {}, total = 0 } = comparison instanceof Refusal ? {} : (comparison ?? {});
    const filter = (/** @type {string | null} */ name, /** @type {number} */ number) => {
      const onclick = () => {
        type = name;
        turnTo(0);
      };
      const label = name === null ? "All" : typeLabel(name) || "Entities";
      return h(
        "button.filter",
        { key: label, "aria-pressed": type === name, onclick },
        label,
        h("span.hint", null, count(number)),
      );
    };
    const all = Object.values(counts).reduce((sum, it) => sum + it, 0);
    const filters = Object.entries({ ...(type === null ? {} : { [type]: 0 }), ...counts }).map((it) => filter(...it));
    return h(
      "section.pane",
      { key: "compare" },
      h(
        "div.toolbar",
        null,
        frameInput("from", "From frame"),
        frameInput("to", "to frame"),
        h("span.filters", null, filter(null, all), filters),
        pager(offset, PAGE, total, turnTo),
      ),
      h("div.scroll", null, table()),
    );
  },
};
