// Resources, states and recent events.

import { count, empty, h, prose } from "./dom.js";
import { ask, Refusal } from "./rpc.js";
import { goTo, moment, typeLabel } from "./state.js";
import { card, plainCard, preview } from "./values.js";

/** @import { Results } from "./protocol.js" */

/** @type {Results["world.list_resources"] | Refusal | null} */
let resources = null;
/** @type {Results["world.list_events"] | Refusal | null} */
let logs = null;

function resourceCards() {
  if (resources instanceof Refusal) return empty("The resources cannot be shown", prose(resources.message));
  if (!resources?.length) return empty(resources ? "No resources" : "Loading…");
  const rank = (/** @type {Results["world.list_resources"][0]} */ it) =>
    it.state ? 0 : it.value === undefined ? 2 : 1;
  const sorted = resources.toSorted((one, other) => rank(one) - rank(other));
  const cards = sorted.map(({ name, state, value, read_only }) =>
    read_only
      ? plainCard(typeLabel(name), value ?? null)
      : card(typeLabel(name), value, { resource: name }, { badge: state && "state" }),
  );
  return h("div.cards", { key: "cards" }, cards);
}

/** @param {Results["world.list_events"][0]} log */
function eventCard({ name, events }) {
  const sent = (events[0]?.number ?? -1) + 1;
  const row = (/** @type {(typeof events)[0]} */ { number, frame, value }) =>
    h(
      "div.end",
      { key: number },
      frame === null
        ? h("span.when.none", null, "latest")
        : h("button.link.when", { onclick: () => goTo(frame) }, `frame ${count(frame)}`),
      value === undefined ? h("span.none", null, "not saved") : value !== null && preview(value),
    );
  return h(
    "section.card",
    { key: name, "aria-label": name },
    h("header", null, h("h3", null, name), h("span.hint", null, sent ? `${count(sent)} sent` : "none lately")),
    events.map(row),
  );
}

function eventCards() {
  if (logs instanceof Refusal) return empty("The events cannot be shown", prose(logs.message));
  return logs?.length
    ? logs.map(eventCard)
    : empty(logs ? "No events" : "Loading…", logs && "No system sends or reads any.");
}

/** @type {import("./state.js").View} */
export const resourcesView = {
  async load() {
    [resources, logs] = await Promise.all([ask("world.list_resources", moment()), ask("world.list_events", moment())]);
  },
  render: () => [
    h(
      "section.pane",
      { key: "resources" },
      h("div.toolbar", null, h("h2", null, "Resources and states")),
      h("div.scroll", null, resourceCards()),
    ),
    h(
      "section.pane.detail",
      { key: "events" },
      h("div.toolbar", null, h("h2", null, "Recent events")),
      h("div.scroll", null, eventCards()),
    ),
  ],
};
