// Who changed this?

import { count, empty, h, icon, iconButton, prose } from "./dom.js";
import { ask, call, Refusal } from "./rpc.js";
import { attempt, goTo, keyOf, shownFrame, state, targetLabel, update } from "./state.js";
import { exact, preview } from "./values.js";

/** @import { Blame, Writer } from "./protocol.js" */

/** @type {{key: string, blame: Blame | Refusal} | null} */
let answer = null;
/** The question for which no earlier change was found. */
let exhausted = "";

const question = () => `${keyOf(state.followed)} ${state.status?.rewinds} ${shownFrame()}`;

/** @param {Writer} writer */
export function writerLabel({ kind, name }) {
  const words = {
    system: "",
    commands: "the commands of ",
    observer: "the observer ",
    upkeep: "the library's upkeep",
    outside: "the main loop",
    inspector: "an edit in the inspector",
  };
  return [words[kind], name !== null && h("code", null, name)];
}

export function previousChange() {
  return attempt(async () => {
    if (!state.followed) return;
    const { frame } = await call("history.previous_change", { ...state.followed, before: shownFrame() });
    if (frame === null) exhausted = question();
    else goTo(frame);
  });
}

/**
 * @param {Blame["changes"][0]} write
 * @param {number} frame
 */
function entry(write, frame) {
  const { kind, name, change, before, after, step } = write;
  const kinds = { system: "system", commands: "command", observer: "observer" };
  const delta = typeof before === "number" && typeof after === "number" && Number((after - before).toPrecision(6));
  const values =
    change === "changed"
      ? [preview(before, exact), h("span.arrow", null, "→"), preview(after, exact)]
      : [h("span.verb", { class: change }, change), (after ?? before ?? null) !== null && preview(after ?? before)];
  return h(
    "li",
    { "aria-current": state.step === step && state.frame === frame },
    h(
      "button.writer",
      { title: "Show the world just after this", onclick: () => goTo(frame, step) },
      h("strong", null, name ?? writerLabel(write)),
      kind in kinds && h("span.badge", { class: kind }, kinds[/** @type {keyof typeof kinds} */ (kind)]),
    ),
    h(
      "div.change",
      null,
      values,
      delta !== false &&
        h("span.delta", { class: delta < 0 ? "removed" : "added" }, `${delta > 0 ? "+" : "−"}${Math.abs(delta)}`),
    ),
  );
}

function contents() {
  if (!answer) return empty("Replaying…");
  const { blame } = answer;
  if (blame instanceof Refusal) return empty("This frame cannot be replayed", prose(blame.message), ".");
  const { frame, changes, total, exact, note } = blame;
  return [
    note !== null && h("p.warning", { key: "note", role: "alert" }, prose(note)),
    changes.length
      ? h(
          "ol.writes",
          { key: "writes" },
          changes.map((it) => entry(it, frame)),
        )
      : empty(`Nobody changed it in frame ${count(frame)}`, "Go to the previous change, or drag through the history."),
    total > changes.length && h("p.verdict", { key: "more" }, `And ${count(total - changes.length)} more.`),
    exact && h("p.verdict", { key: "verdict" }, "The replay matched the original frame."),
  ];
}

export const blameView = {
  async load() {
    const key = question();
    // A replay for each refresh would keep a core busy, and be too quick to read.
    if (!state.followed || answer?.key === key || (answer && !state.status?.paused)) return;
    answer = { key, blame: await ask("history.who_changed", { ...state.followed, frame: state.frame ?? undefined }) };
  },
  render() {
    if (!state.followed) {
      answer = null;
      return null;
    }
    if (!answer?.key.startsWith(keyOf(state.followed))) answer = null;
    const isExhausted = exhausted === question();
    const frame = answer && !(answer.blame instanceof Refusal) ? answer.blame.frame : shownFrame();
    return h(
      "aside.pane.blame",
      { key: "blame", "aria-label": "Who changed this?" },
      h(
        "div.toolbar",
        null,
        h("h2", null, "Who changed this?"),
        h(
          "span.tools",
          null,
          iconButton("close", "Close", () => update({ followed: null })),
        ),
      ),
      h(
        "div.subject",
        null,
        h("strong", null, targetLabel(state.followed)),
        h("span.hint", null, `in frame ${count(frame)}`),
        h(
          "button",
          { onclick: previousChange, disabled: isExhausted || !state.status?.history, title: "Previous change (B)" },
          icon("back"),
          isExhausted ? "No earlier change in the history" : "Previous change",
        ),
      ),
      h("div.scroll", null, contents()),
    );
  },
};
