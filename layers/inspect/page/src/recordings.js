// Downloading and opening recordings, and explaining a desync.

import { count, h, prose } from "./dom.js";
import { call } from "./rpc.js";
import { attempt, noteStatus, redraw, state, typeLabel, update } from "./state.js";
import { entityLink, exact, preview } from "./values.js";

/** @import { Desync } from "./protocol.js" */

/** In base64, this is below the limit on a request. */
const PART_BYTES = 600_000;

/** The title of the card whose work is under way. @type {string | null} */
let busy = null;
/** @type {{desync: Desync | null, sides: string[]} | null} */
let explained = null;

/**
 * @param {string} title
 * @param {() => Promise<unknown>} work
 */
async function during(title, work) {
  busy = title;
  redraw();
  await attempt(work);
  busy = null;
  redraw();
}

async function download() {
  const { from, to, data } = await call("recording.download");
  const text = atob(data);
  const file = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
  const href = URL.createObjectURL(new Blob([file]));
  h("a", { href, download: `${state.status?.program ?? "game"}-${from}-${to}.recording` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {File} file
 * @param {number} slot
 */
async function upload(file, slot) {
  for (let start = 0; start === 0 || start < file.size; start += PART_BYTES) {
    const part = new Uint8Array(await file.slice(start, start + PART_BYTES).arrayBuffer());
    const data = btoa(Array.from(part, (byte) => String.fromCharCode(byte)).join(""));
    await call("recording.upload", { slot, data, append: start > 0 });
  }
}

/** @param {File[]} files */
async function open(files) {
  await Promise.all(files.map(upload));
  noteStatus(await call("recording.open"));
  update({ frame: null, step: null, tab: "Entities" });
}

/** @param {File[]} files */
async function explain(files) {
  if (files.length > 2) throw new Error("choose two recordings, or one to compare with this game");
  explained = null;
  await Promise.all(files.map(upload));
  const sides = [...files.map((it) => it.name), "This game"];
  explained = { desync: await call("recording.first_difference"), sides };
}

function explanation() {
  if (!explained) return null;
  const { desync, sides } = explained;
  if (!desync) return h("p.agreement", { role: "status" }, "They agree in every frame that both have.");
  const { frame, entity, name, path, values, system, inputs } = desync;
  const nobody = desync.start_missing
    ? prose("unknown: call `world.maintain()` before `Inspector::run`")
    : "no system: it differed when the frame began";
  /** @type {[string, import("./dom.js").Child][]} */
  const facts = [
    ["First frame", count(frame)],
    ["Entity", entity !== null && entityLink(entity)],
    ["Field", name !== null && h("code", null, [typeLabel(name), path].filter(Boolean).join("."))],
    [sides[0] ?? "", name !== null && preview(values[0], exact)],
    [sides[1] ?? "", name !== null && preview(values[1], exact)],
    ["Written by", system === null ? nobody : h("code", null, system)],
    ["Inputs that differ", inputs.length > 0 && inputs.join(", ")],
  ];
  const shown = facts.filter(([, fact]) => fact !== false);
  return h(
    "dl.facts",
    { role: "status" },
    shown.map(([term, fact]) => [h("dt", null, term), h("dd", null, fact)]),
  );
}

/**
 * @param {string} title
 * @param {string} text
 * @param {...import("./dom.js").Child} contents
 */
function task(title, text, ...contents) {
  return h(
    "section.task",
    { "aria-label": title, "aria-busy": busy === title },
    h("h3", null, title),
    h("p", null, prose(text)),
    ...contents,
  );
}

/**
 * @param {string} title
 * @param {string} label
 * @param {(files: File[]) => Promise<unknown>} use
 */
function picker(title, label, use, multiple = false) {
  const onchange = async (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const files = [...(target.files ?? [])];
    if (files.length) await during(title, () => use(files));
    target.value = "";
  };
  const input = h("input", { type: "file", "aria-label": label, multiple, disabled: busy !== null, onchange });
  return h("label.button", null, busy === title ? "Replaying…" : label, input);
}

/** @type {import("./state.js").View} */
export const recordingsView = {
  load: async () => {},
  render() {
    const { history, note } = state.status ?? {};
    const [keep, replay, desync] = ["Keep these frames", "Replay a recording", "Explain a desync"];
    const tasks = [
      task(
        keep,
        history
          ? `A recording of frames ${count(history.first)} to ${count(history.last)}: a save, and each later frame's inputs. A test replays it with \`Recording::replay\`.`
          : (note ?? "No frame has run yet."),
        h(
          "button.primary",
          { disabled: !history || busy !== null, onclick: () => during(keep, download) },
          busy === keep ? "Recording…" : "Download",
        ),
      ),
      task(
        replay,
        "Its frames take the place of the history, and the game is paused at their end.",
        picker(replay, "Open a recording", open),
      ),
      task(
        desync,
        "Choose two recordings of one match, or one to compare with this game. You get the first frame, entity and field that differ, and the system that wrote it.",
        picker(desync, "Compare recordings", explain, true),
        explanation(),
      ),
    ];
    return h("section.pane", { key: "recordings" }, h("div.scroll", null, h("div.tasks", null, tasks)));
  },
};
