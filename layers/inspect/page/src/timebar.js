// The controls of time, the history to drag through, and the plots above it.

import { writerLabel } from "./blame.js";
import { chart, extent, scale, usualRange, valueAt } from "./charts.js";
import { bytes, count, h, iconButton, prose } from "./dom.js";
import { ask, call, Refusal } from "./rpc.js";
import {
  attempt,
  goTo,
  keyOf,
  noteStatus,
  pause,
  shownFrame,
  state,
  targetLabel,
  togglePlot,
  update,
} from "./state.js";
import { rounded } from "./values.js";

/** @import { Results, Series, Target } from "./protocol.js" */

/** @type {Map<string, Series | Refusal>} */
let plots = new Map();
/** @type {Series} */
let frameTimes = { frames: [], values: [] };
/** @type {{key: string, steps: Results["time.list_steps"]}} */
let listed = { key: "", steps: [] };

export const latestFrameTimes = () => frameTimes;

/** @param {number} frame */
async function stepsOf(frame) {
  const key = `${state.status?.rewinds} ${frame}`;
  if (listed.key !== key) listed = { key, steps: await call("time.list_steps", { frame }) };
  return listed.steps;
}

async function runFrame() {
  const status = await call("time.step");
  noteStatus(status);
  if (status.error) throw new Error(status.error);
}

/** Each press waits for those before it, so that none is lost. */
let presses = Promise.resolve();

/** @param {() => Promise<unknown>} action */
const inTurn = (action) => () => {
  presses = presses.then(() => attempt(action));
};

export const controls = {
  togglePause: inTurn(async () => {
    noteStatus(await call(state.status?.paused ? "time.resume" : "time.pause"));
    if (!state.status?.paused) update({ frame: null, step: null });
  }),
  previousFrame: inTurn(async () => {
    await pause();
    goTo(shownFrame() - 1);
  }),
  nextFrame: inTurn(async () => {
    if (state.step !== null) goTo(shownFrame());
    else if (shownFrame() < (state.status?.frame ?? 0)) goTo(shownFrame() + 1);
    else await runFrame().finally(() => update({ frame: null }));
  }),
  // The game runs a whole frame, and the views show its replay one system at a time.
  nextSystem: inTurn(async () => {
    await pause();
    const { step } = state;
    const next = step !== null && (await stepsOf(shownFrame())).find((it) => it.step > step);
    if (step !== null) return goTo(shownFrame(), next ? next.step : null);
    const frame = shownFrame() + 1;
    if (frame > (state.status?.frame ?? 0)) await runFrame();
    goTo(frame, (await stepsOf(frame))[0]?.step ?? null);
  }),
  toPresent: () => update({ frame: null, step: null }),
  runFromHere: inTurn(async () => {
    await call("time.rewind", { frame: shownFrame() });
    noteStatus(await call("time.resume"));
    update({ frame: null, step: null });
  }),
};

/** Which moment of the past the views show. */
export function momentLabel() {
  const position = listed.steps.findLastIndex((it) => it.step <= (state.step ?? 0));
  const step = state.step !== null && listed.steps[position];
  const where = step ? [", after ", ...writerLabel(step), ` (${position + 1} of ${listed.steps.length})`] : [];
  return [`Frame ${count(shownFrame())}`, ...where];
}

/** @param {Target} target */
function plotRow(target) {
  const [series, label] = [plots.get(keyOf(target)), targetLabel(target)];
  const isReady = series && !(series instanceof Refusal);
  const value = isReady ? valueAt(series, shownFrame()) : null;
  return h(
    "div.lane.plot",
    { key: keyOf(target) },
    h(
      "div.legend",
      null,
      h("span.name", { title: label }, label),
      h("strong.number", null, value === null ? "–" : rounded(value)),
    ),
    isReady ? chart(series, `Plot of ${label}`) : h("span.hint", null, series && prose(series.message)),
    h(
      "div.aside",
      null,
      isReady ? scale(extent(series), rounded) : h("span"),
      iconButton("close", `Close the plot of ${label}`, () => togglePlot(target)),
    ),
  );
}

function track() {
  const { history, note } = state.status ?? {};
  if (!history) return [h("p.note", { key: "note" }, prose(note ?? "No frame has run yet."))];
  const { first, last } = history;
  const slider = h("input", {
    type: "range",
    "aria-label": "Frame",
    min: first,
    max: last,
    value: shownFrame(),
    oninput: (event) => goTo(Number(event.target.value)),
  });
  const memory = `${bytes(history.bytes)} of ${bytes(history.budget)}`;
  return [
    h("div.track", { key: "track" }, chart(frameTimes, "The history", usualRange(frameTimes)), slider),
    h(
      "div.aside.reach",
      { key: "reach" },
      h("span", null, `Back to frame ${count(first)}`),
      h("span.hint", null, `${count(last - first)} frames, ${memory}`),
    ),
  ];
}

export const timebar = {
  async load() {
    const load = async (/** @type {Target} */ it) => /** @type {const} */ ([keyOf(it), await ask("history.plot", it)]);
    const steps = state.step !== null && stepsOf(shownFrame()).catch(() => []);
    const [times, series] = await Promise.all([call("history.frame_times"), Promise.all(state.plots.map(load)), steps]);
    [frameTimes, plots] = [times, new Map(series)];
  },
  render() {
    const { paused, history } = state.status ?? {};
    const buttons = [
      iconButton(paused ? "play" : "pause", paused ? "Run" : "Pause", controls.togglePause, {
        class: "primary",
        title: `${paused ? "Run" : "Pause"} (Space)`,
      }),
      iconButton("back", "Previous frame", controls.previousFrame, { disabled: !history, title: "Previous frame (,)" }),
      iconButton("next", "Next frame", controls.nextFrame, { title: "Next frame (.)" }),
      iconButton("into", "Next system", controls.nextSystem, { disabled: !history, title: "Next system (S)" }),
    ];
    const counter = h(
      "div.counter",
      null,
      h("span.hint", null, "Frame"),
      h("strong", { id: "frame" }, count(shownFrame())),
    );
    const transport = h("div.lane", { key: "transport" }, h("div.transport", null, buttons, counter), track());
    return h("footer", { key: "footer" }, state.plots.map(plotRow), transport);
  },
};
