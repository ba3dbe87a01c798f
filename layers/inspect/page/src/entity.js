// One entity: its components and its links.

import { count, empty, h, icon, iconButton, prose } from "./dom.js";
import { ask, call, Refusal } from "./rpc.js";
import { attempt, edit, follow, moment, NAME, noteName, redraw, state, typeLabel, update } from "./state.js";
import { asText, card, entityLink, fromText, preview, whoButton } from "./values.js";

/** @import { EntityReport, Links } from "./protocol.js" */

/** @type {EntityReport | Refusal | null} */
let report = null;
/** How many links of each list are shown. */
let limit = 20;
/** The component that is being added. @type {{entity: string, name: string, text: string, error: string | null} | null} */
let adding = null;

/** @param {Links} links */
function linksCard({ relation, direction, total, ends }) {
  const isOut = direction === "out";
  const title = relation === "ChildOf" ? (isOut ? "Parent" : "Children") : `${relation} ${isOut ? "→" : "←"}`;
  const showMore = () => {
    limit = Math.min(limit * 5, 1000);
    update();
  };
  const entity = state.entity ?? "";
  return h(
    "section.card",
    { key: `${relation} ${direction}`, "aria-label": title },
    h(
      "header",
      null,
      h("h3", null, title),
      h("span.hint", null, `${count(total)} ${total === 1 ? "link" : "links"} ${isOut ? "out" : "in"}`),
      h("span.tools", null, isOut && whoButton({ entity, relation })),
    ),
    ends.map((it) =>
      h("div.end", { key: it.entity }, entityLink(it.entity, it.name), it.data !== null && preview(it.data)),
    ),
    total > ends.length &&
      h("button.more", { onclick: showMore, disabled: limit >= 1000 }, `${count(total - ends.length)} more`),
  );
}

/**
 * A type has no default that the page could know, so another entity's value is the pattern.
 * @param {string} entity
 * @param {string} name
 */
async function beginAdding(entity, name) {
  const { rows } = await call("world.query", { data: { components: [name] }, limit: 1, ...moment() });
  const pattern = name === NAME ? "" : rows[0]?.components[name];
  adding = name ? { entity, name, text: pattern === undefined ? "" : asText(pattern), error: null } : null;
  redraw();
  /** @type {HTMLInputElement | null} */ (document.querySelector(".adder input"))?.select();
}

/** @param {EntityReport} report */
function adder({ entity, components }) {
  const own = adding?.entity === entity ? adding : null;
  const known = new Set([
    NAME,
    ...state.types.filter((it) => it.role === "component" && it.saved).map((it) => it.name),
  ]);
  const lacking = [...known].filter((name) => components.every((it) => it.name !== name));
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!own) return;
    try {
      await edit("world.insert_components", { entity, components: { [own.name]: fromText(own.text) } });
      adding = null;
    } catch (error) {
      own.error = error instanceof Refusal ? error.brief : String(error);
    }
    update();
  };
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    attempt(() => beginAdding(entity, target.value));
  return h(
    "form.adder",
    { key: `adder ${entity} ${components.length}`, onsubmit },
    h(
      "select",
      { "aria-label": "Add a component", onchange },
      h("option", { value: "" }, "Add a component…"),
      lacking.map((name) => h("option", { key: name, value: name, selected: name === own?.name }, typeLabel(name))),
    ),
    own &&
      h("input", {
        "aria-label": "Its value",
        "aria-invalid": own.error !== null,
        placeholder: "Its value, as JSON",
        value: own.text,
        spellcheck: "false",
        oninput: (event) => Object.assign(own, { text: event.target.value }),
      }),
    own && h("button.primary", null, "Add"),
    own?.error && h("div.refusal", { role: "alert" }, prose(own.error)),
  );
}

/** @param {EntityReport} report */
function contents(report) {
  const { entity, alive, components, links } = report;
  if (!alive) {
    const who =
      state.status?.history &&
      h("button", { onclick: () => follow({ entity }) }, icon("who"), "Who spawned or deleted it?");
    return empty(state.frame === null ? "Not alive" : "Not alive in this frame", who);
  }
  const cards = components.map(({ name, enabled, value }) => {
    const remove = () => attempt(() => edit("world.remove_components", { entity, components: [name] }));
    const tool = value !== undefined && iconButton("close", `Remove ${typeLabel(name)}`, remove, { class: "tool" });
    return card(typeLabel(name), value, { entity, component: name }, { badge: !enabled && "disabled", tool });
  });
  return [...cards, ...links.map(linksCard), adder(report)];
}

function body() {
  if (!state.entity || !report) {
    return empty(
      "No entity is selected",
      "Click a row, or move with ",
      h("kbd", null, "↑"),
      " and ",
      h("kbd", null, "↓"),
      ".",
    );
  }
  if (report instanceof Refusal) return empty("This entity cannot be shown", prose(report.message));
  const { entity, alive, dormant, view } = report;
  const remove = () => attempt(() => edit("world.despawn_entity", { entity }));
  return [
    h(
      "div.toolbar",
      { key: "title" },
      h("h2", null, state.names.get(entity) ?? "Entity"),
      h("span.handle", null, entity),
      dormant && h("span.badge", null, "dormant"),
      view && h("span.badge", null, "view"),
      h(
        "span.tools",
        null,
        iconButton("trash", "Delete the entity", remove, { disabled: !alive }),
        iconButton("who", "Who spawned or deleted this entity?", () => follow({ entity }), { disabled: view }),
      ),
    ),
    h("div.scroll", { key: "contents" }, contents(report)),
  ];
}

export const entityView = {
  async load() {
    report = state.entity ? await ask("world.get_entity", { entity: state.entity, limit, ...moment() }) : null;
    if (report && !(report instanceof Refusal)) noteName(report.entity, report.name);
  },
  render: () => h("section.pane.detail", { key: "entity", "aria-label": "Entity" }, body()),
};
