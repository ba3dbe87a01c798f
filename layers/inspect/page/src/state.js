// What all the views share, and the ways to change it.

import { call, Refusal } from "./rpc.js";

/** @import { Results, Status, Target, TypeInfo } from "./protocol.js" */

/**
 * A part of the page. `load` fetches what `render` shows.
 * @typedef {{load(): Promise<unknown>, render(): import("./dom.js").Child, onKey?(key: string): boolean}} View
 */

export const NAME = "turnstile::Name";

export const state = {
  /** @type {Status | null} */
  status: null,
  /** @type {"connecting" | "up" | "gone" | "token"} */
  connection: "connecting",
  /** @type {TypeInfo[]} */
  types: [],
  tab: "Entities",
  /** The frame that every view shows, or null for the present. @type {number | null} */
  frame: null,
  /** The step within that frame, or null for its end. @type {number | null} */
  step: null,
  /** The selected one. @type {string | null} */
  entity: null,
  /** What "Who changed this?" is about. @type {Target | null} */
  followed: null,
  /** @type {Target[]} */
  plots: [],
  /** The latest that each entity was seen to have. @type {Map<string, string>} */
  names: new Map(),
  /** @type {string | null} */
  toast: null,
};

export const events = new EventTarget();

/** Shows the state again. */
export const redraw = () => void events.dispatchEvent(new Event("redraw"));

/**
 * Changes the state, and has the views fetch what they now need.
 * @param {Partial<typeof state>} [change]
 */
export function update(change) {
  Object.assign(state, change);
  events.dispatchEvent(new Event("update"));
}

/** The parameters by which a call looks at the moment that the page shows. */
export const moment = () => ({ frame: state.frame ?? undefined, step: state.step ?? undefined });

export const shownFrame = () => state.frame ?? state.status?.frame ?? 0;

/** @param {string} name */
export const typeLabel = (name) => name.replace(/^turnstile::/, "");

/** @param {string} entity */
export const showEntity = (entity) => update({ entity, tab: "Entities" });

/**
 * @param {string} entity
 * @param {string | null} name
 */
export function noteName(entity, name) {
  if (state.names.size > 10_000) state.names.clear();
  if (name !== null) state.names.set(entity, name);
}

/** @param {Target} target */
export function targetLabel({ entity, component, relation, resource, path }) {
  const owner = entity && (state.names.get(entity) ?? entity);
  const field = [typeLabel(component ?? relation ?? resource ?? ""), path].filter(Boolean).join(".");
  return [owner, field].filter(Boolean).join(" › ");
}

/** @param {Target | null} target */
export const keyOf = (target) =>
  JSON.stringify([target?.entity, target?.component, target?.relation, target?.resource, target?.path || ""]);

/**
 * Runs what a button does, and shows a failure for a while.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    state.toast = message;
    setTimeout(() => state.toast === message && update({ toast: null }), 8000);
  }
  update();
}

/** @param {Status} status */
export function noteStatus(status) {
  if (state.connection === "up" && status.version < (state.status?.version ?? 0)) return;
  state.status = status;
  const { history } = status;
  if (state.frame !== null && (!history || state.frame > history.last))
    Object.assign(state, { frame: null, step: null });
  if (state.frame !== null && history && state.frame < history.first) {
    Object.assign(state, { frame: history.first, step: null });
  }
}

/** A running game would soon push what is being looked at out of the history. */
export async function pause() {
  if (!state.status?.paused) noteStatus(await call("time.pause"));
}

/**
 * Has every view show a frame, or a step within it.
 * @param {number} wanted
 * @param {number | null} [step]
 */
export function goTo(wanted, step = null) {
  const { history, paused } = state.status ?? {};
  if (!history) return;
  const frame = Math.min(Math.max(wanted, history.first), history.last);
  const isPresent = paused && step === null && frame === state.status?.frame;
  update({ frame: isPresent ? null : frame, step });
  if (!paused) attempt(pause);
}

/**
 * Changes the world at the moment that the page shows. In the past, that takes the game back there.
 * @template {keyof Results} M
 * @param {M} method
 * @param {object} params
 */
export async function edit(method, params) {
  if (state.step !== null) throw new Refusal({ message: "edits go between frames. Step to the end of this one" });
  const result = await call(method, { ...params, frame: state.frame ?? undefined });
  noteStatus(await call("time.status"));
  update({ frame: null });
  return result;
}

/** @param {Target} target */
export function togglePlot(target) {
  const others = state.plots.filter((it) => keyOf(it) !== keyOf(target));
  update({ plots: others.length < state.plots.length ? others : [...others.slice(-3), target] });
}

/** @param {Target} target */
export function follow(target) {
  update({ followed: target });
  if (state.status?.history) attempt(pause);
}
