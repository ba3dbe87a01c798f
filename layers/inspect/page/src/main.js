// The frame around the views, the keys, and the loops that keep the page up with the game.

import { blameView, previousChange } from "./blame.js";
import { compareView } from "./compare.js";
import { count, empty, h, iconButton, patch, prose } from "./dom.js";
import { entitiesView } from "./entities.js";
import { entityView } from "./entity.js";
import { recordingsView } from "./recordings.js";
import { resourcesView } from "./resources.js";
import { call, Unreachable } from "./rpc.js";
import { events, noteStatus, state, update } from "./state.js";
import { systemsView } from "./systems.js";
import { controls, momentLabel, timebar } from "./timebar.js";

/** @type {Record<string, import("./state.js").View>} */
const TABS = {
  Entities: entitiesView,
  Resources: resourcesView,
  Systems: systemsView,
  Compare: compareView,
  Recordings: recordingsView,
};

const KEYS = [
  ["1 to 5", "Choose a view"],
  ["/", "Search"],
  ["↑ ↓", "Select an entity, or a field"],
  ["← →", "Fold and unfold the tree"],
  ["Enter", "Go to the fields, and edit one"],
  ["W", "Who changed this field?"],
  ["B", "Go back to its previous change"],
  ["P", "Plot this field"],
  ["Space", "Pause or run"],
  [", .", "Previous and next frame"],
  ["S", "Next system"],
  ["End", "Back to the present"],
  ["Esc", "Cancel or close"],
];

/** The least time between two refreshes of a running game, in milliseconds. */
const REST = 120;

const activeView = () => TABS[state.tab] ?? entitiesView;
const sleep = (/** @type {number} */ time) => new Promise((resolve) => setTimeout(resolve, time));
const showHelp = () => document.querySelector("dialog")?.showModal();

/** Why the views are out of date, if they are. @type {string | null} */
let trouble = null;

function toggleTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

function mode() {
  if (state.connection !== "up") return state.connection === "connecting" ? "Connecting" : "Disconnected";
  return state.frame !== null ? "In the past" : state.status?.paused ? "Paused" : "Live";
}

function header() {
  const tab = (/** @type {string} */ name) =>
    h("button", { role: "tab", "aria-selected": state.tab === name, onclick: () => update({ tab: name }) }, name);
  return h(
    "header.top",
    { key: "top" },
    h("img", { src: "icon.svg", alt: "", width: 20, height: 20 }),
    h("h1", null, "Turnstile", h("span.hint", null, state.status?.program ?? "")),
    h("nav", { role: "tablist" }, Object.keys(TABS).map(tab)),
    h("span.mode", { id: "mode", role: "status" }, mode()),
    iconButton("theme", "Light or dark", toggleTheme),
    iconButton("help", "Keys", showHelp, { title: "Keys (?)" }),
  );
}

function banner() {
  const problems = {
    gone: "The game does not answer. This is the last that it showed. If you start it again, open the new address that it prints.",
    token: "The game does not accept this page's token. Open the whole address that it printed, with its `#token=`.",
  };
  const problem = state.connection === "gone" || state.connection === "token" ? problems[state.connection] : trouble;
  if (problem) return h("div.banner.problem", { key: "problem", role: "alert" }, h("span", null, prose(problem)));
  if (state.frame === null) return null;
  const behind = (state.status?.frame ?? 0) - state.frame;
  const advice =
    state.step === null
      ? `${count(behind)} ${behind === 1 ? "frame" : "frames"} ago. An edit here takes the game back, and forgets what followed.`
      : "";
  return h(
    "div.banner",
    { key: "past" },
    h("strong", { id: "moment" }, momentLabel()),
    h("span.advice", null, advice),
    h("button", { onclick: controls.runFromHere }, "Run on from here"),
    h("button", { onclick: controls.toPresent, title: "End" }, "Back to the present"),
  );
}

function draw() {
  document.body.dataset.mode = mode();
  const isOff = state.connection !== "up";
  const views = state.status
    ? [activeView().render(), blameView.render()]
    : [empty(isOff && state.connection !== "connecting" ? "Not connected" : "Connecting…")];
  const keys = KEYS.map(([keys, action]) => [h("dt", null, h("kbd", null, keys)), h("dd", null, action)]);
  const dismiss = iconButton("close", "Dismiss", () => update({ toast: null }));
  patch(
    document.body,
    header(),
    banner(),
    h("main", { key: "main" }, ...views),
    state.status && timebar.render(),
    state.toast !== null &&
      h("div.toast", { key: "toast", role: "alert" }, h("span", null, prose(state.toast)), dismiss),
    h(
      "dialog",
      { key: "help", closedby: "any", "aria-label": "Keys" },
      h("h2", null, "Keys"),
      h("dl.facts", null, keys),
    ),
  );
}

const typeList = { load: async () => Object.assign(state, { types: await call("world.list_types") }) };

/** The loads that are under way. @type {Map<object, {done: Promise<void>, isStale: boolean}>} */
const loading = new Map();

/**
 * A part has one load under way at a time, and whatever is asked for meanwhile makes one more. So a slow
 * search holds up no other part.
 * @param {{load(): Promise<unknown>}} part
 */
function reload(part) {
  const own = loading.get(part) ?? { done: Promise.resolve(), isStale: true };
  own.isStale = true;
  if (loading.has(part)) return own.done;
  loading.set(part, own);
  own.done = (async () => {
    while (own.isStale && state.connection === "up") {
      own.isStale = false;
      await part.load().catch((error) => {
        if (!(error instanceof Unreachable)) trouble = error.message;
      });
      requestDraw();
    }
    loading.delete(part);
  })();
  return own.done;
}

function refresh() {
  const view = activeView();
  return Promise.all([typeList, view, ...(view === entitiesView ? [entityView] : []), timebar, blameView].map(reload));
}

let isDrawDue = false;

/** Loads that end together share one drawing. */
function requestDraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    draw();
  });
}

async function followGame() {
  for (;;) {
    const { status, connection } = state;
    try {
      noteStatus(
        await (status && connection === "up" ? call("time.watch", { version: status.version }) : call("time.status")),
      );
      [state.connection, trouble] = ["up", null];
    } catch (error) {
      if (error instanceof Unreachable) state.connection = error.reason;
      else trouble = error instanceof Error ? error.message : String(error);
      draw();
      await sleep(1000);
      continue;
    }
    requestDraw();
    const start = performance.now();
    if (!document.hidden) await refresh();
    // A search that takes long is not run again at once.
    await sleep(Math.max(REST, Math.min(performance.now() - start, 2000)));
  }
}

/**
 * Moves the focus among the fields, if it is on one.
 * @param {string} key
 * @param {HTMLElement} focused
 */
function moveAmongFields(key, focused) {
  const fields = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-field]")]);
  const position = fields.indexOf(focused);
  if (position < 0 || !["ArrowUp", "ArrowDown", "Escape"].includes(key)) return false;
  if (key === "Escape") focused.blur();
  else fields[position + (key === "ArrowUp" ? -1 : 1)]?.focus();
  return true;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [{ key }, focused] = [event, /** @type {HTMLElement} */ (event.target)];
  const isTyping = focused.matches("input:not([type=range], [type=file]), select, dialog, dialog *");
  const isSliding = focused.matches("[type=range]") && key.startsWith("Arrow");
  const isPressing =
    (key === "Enter" || key === " ") && focused.matches(":is(button, [role=button], [type=file]):focus-visible");
  if (isTyping || isSliding || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = Object.keys(TABS)[Number(key) - 1];
  /** @type {Record<string, () => unknown>} */
  const actions = {
    " ": controls.togglePause,
    ",": controls.previousFrame,
    ".": controls.nextFrame,
    s: controls.nextSystem,
    b: previousChange,
    End: controls.toPresent,
    "?": showHelp,
    Escape: () => update({ followed: null, toast: null }),
    "/": () => {
      update({ tab: "Entities" });
      /** @type {HTMLInputElement | null} */ (document.getElementById("search"))?.select();
    },
  };
  const action = tab ? () => update({ tab }) : actions[key];
  if (moveAmongFields(key, focused) || activeView().onKey?.(key)) event.preventDefault();
  else if (action) {
    event.preventDefault();
    action();
  }
}

events.addEventListener("redraw", draw);
events.addEventListener("update", () => {
  draw();
  refresh();
});
document.addEventListener("keydown", onKey);
// A button that was clicked is not to take the space bar.
document.addEventListener(
  "pointerup",
  () => document.activeElement instanceof HTMLButtonElement && document.activeElement.blur(),
);
addEventListener("hashchange", () => location.reload());
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
draw();
followGame();
