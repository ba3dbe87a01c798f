// A number over the frames of the history. Its horizontal axis is that of the time bar.

import { h } from "./dom.js";
import { goTo, shownFrame, state } from "./state.js";

/** @import { Series } from "./protocol.js" */

/**
 * The least and the greatest value.
 * @param {Series} series
 * @returns {[number, number]}
 */
export function extent({ values }) {
  const numbers = values.filter((it) => it !== null);
  return numbers.length ? [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))] : [0, 0];
}

/**
 * From 0 up to the greatest value, unless that would flatten all the others, as a first frame's time does.
 * @param {Series} series
 * @returns {[number, number]}
 */
export function usualRange({ values }) {
  const sorted = values.filter((it) => it !== null).sort((a, b) => a - b);
  return [0, Math.min(sorted.at(-1) ?? 0, 2 * (sorted[Math.floor(sorted.length * 0.95)] ?? 0))];
}

/**
 * @param {Series} series
 * @param {number} frame
 */
export function valueAt({ frames, values }, frame) {
  return values[frames.findLastIndex((it) => it <= frame)] ?? null;
}

/**
 * Dragging in it goes to a frame.
 * @param {Series} series
 * @param {string} label
 * @param {[number, number]} [range] The values at the bottom and at the top.
 */
export function chart(series, label, [low, high] = extent(series)) {
  const { frames, values } = series;
  // While the game runs, a series is newer than the status.
  const reach = state.status?.paused ? state.status.history : null;
  const { first = frames[0] ?? 0, last = frames.at(-1) ?? 0 } = reach ?? {};
  const x = (/** @type {number} */ frame) => (((frame - first) / Math.max(last - first, 1)) * 1000).toFixed(1);
  const y = (/** @type {number} */ value) =>
    (high > low ? 92 - Math.min((value - low) / (high - low), 1.08) * 84 : 50).toFixed(1);
  /** Each stretch of frames that have a value. @type {[number, number][][]} */
  const runs = [];
  frames.forEach((frame, position) => {
    const value = values[position] ?? null;
    if (value !== null && (values[position - 1] ?? null) === null) runs.push([]);
    if (value !== null) runs.at(-1)?.push([frame, value]);
  });
  const lines = runs.map((run) => `M${run.map(([frame, value]) => `${x(frame)} ${y(value)}`).join("L")}h0`);
  const areas = lines.map((line, position) => `${line}V100H${x(runs[position]?.[0]?.[0] ?? 0)}Z`);
  const seek = (/** @type {PointerEvent & {currentTarget: Element}} */ event) => {
    if (event.buttons !== 1) return;
    if (event.type === "pointerdown") event.currentTarget.setPointerCapture(event.pointerId);
    const { left, width } = event.currentTarget.getBoundingClientRect();
    goTo(Math.round(first + ((event.clientX - left) / width) * (last - first)));
  };
  const at = x(shownFrame());
  return h(
    "svg.chart",
    {
      viewBox: "0 0 1000 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
      onpointerdown: seek,
      onpointermove: seek,
    },
    h("path.grid", { d: "M0 8H1000M0 50H1000M0 92H1000" }),
    h("path.area", { d: areas.join("") }),
    h("path.line", { d: lines.join("") }),
    state.frame !== null && h("line.cursor", { x1: at, x2: at, y1: 0, y2: 100 }),
  );
}

/**
 * The values at the three lines of a chart's grid, to stand beside it.
 * @param {[number, number]} range
 * @param {(number: number) => string} format
 */
export function scale([low, high], format) {
  const marks = high > low ? [high, (low + high) / 2, low] : [low];
  return h(
    "div.scale",
    { "aria-label": "Scale" },
    marks.map((it) => h("span", null, format(it))),
  );
}
