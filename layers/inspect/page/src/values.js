// Showing and editing the game's values.

import { count, h, icon, iconButton, prose } from "./dom.js";
import { parse, Refusal } from "./rpc.js";
import { edit, follow, keyOf, redraw, showEntity, state, targetLabel, togglePlot } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Target, Value } from "./protocol.js" */

/** How many parts of a list or a map are shown at first, and how many more each time. */
const PARTS_SHOWN = 50;
/** One with more parts than this starts folded. */
const MOST_UNFOLDED = 8;

/**
 * What JSON has no form for is an object with one key, such as `$entity`.
 * @param {Value} value
 * @param {string} tag
 * @returns {any}
 */
function tagged(value, tag) {
  return value !== null && typeof value === "object" && !Array.isArray(value) ? value[tag] : undefined;
}

/**
 * The fewest digits that give the number, which has often been an `f32`.
 * @param {number} number
 */
export function exact(number) {
  if (Number.isInteger(number) || Math.fround(number) !== number) return String(number);
  let digits = 1;
  while (Math.fround(Number(number.toPrecision(digits))) !== number) digits += 1;
  return String(Number(number.toPrecision(digits)));
}

/** @param {number} number */
export function rounded(number) {
  if (Number.isInteger(number)) return String(number);
  return Math.abs(number) < 0.1 ? String(Number(number.toPrecision(2))) : number.toFixed(2);
}

/**
 * The parts of a value, each with its step in a path, or null if it has none.
 * @param {Value} value
 * @returns {[string, Value][] | null}
 */
function partsOf(value) {
  if (value === null || typeof value !== "object") return null;
  if (Array.isArray(value)) return value.map((item, position) => [String(position), item]);
  /** @type {[Value, Value][] | undefined} */
  const entries = tagged(value, "$map");
  if (entries) return entries.map(([key, item]) => [typeof key === "string" ? key : asText(key), item]);
  if (tagged(value, "$variant")) return [tagged(value, "$variant")];
  const isLeaf = ["$entity", "$float", "$integer", "$bytes", "$some"].some((tag) => tag in value);
  return isLeaf ? null : Object.entries(value);
}

/**
 * A value as it is typed.
 * @param {Value} value
 * @returns {string}
 */
export function asText(value) {
  if (typeof value === "number") return exact(value);
  const plain = tagged(value, "$entity") ?? tagged(value, "$float") ?? tagged(value, "$integer");
  return plain ?? JSON.stringify(value, (_, it) => (typeof it === "number" ? Number(exact(it)) : it));
}

/**
 * What was typed, as JSON if it is that, and otherwise as a word.
 * @param {string} text
 * @returns {Value}
 */
export function fromText(text) {
  if (/^(NaN|-?inf)$/.test(text.trim())) return { $float: text.trim() };
  if (text.trim() === "None") return null;
  try {
    return parse(text);
  } catch {
    return /^\d+v\d+$/.test(text.trim()) ? { $entity: text.trim() } : text;
  }
}

/**
 * @param {string} entity
 * @param {string | null} [name]
 */
export function entityLink(entity, name = state.names.get(entity) ?? null) {
  const open = (/** @type {Event} */ event) => {
    event.stopPropagation();
    showEntity(entity);
  };
  return h(
    "button.link",
    { onclick: open },
    name !== null && h("span.named", null, name),
    h("span.handle", null, entity),
  );
}

/**
 * A value on one line.
 * @param {Value | undefined} value
 * @param {(number: number) => string} [format]
 * @returns {HTMLElement}
 */
export function preview(value, format = rounded, depth = 0) {
  if (value === undefined) return h("span.none", null, "nothing");
  if (value === null) return h("span.none", null, "None");
  if (typeof value === "number") return h("span.number", null, format(value));
  if (typeof value === "boolean") return h("span.word", null, String(value));
  if (typeof value === "string") return h("span.string", null, value.slice(0, 300) || '""');
  if (tagged(value, "$entity")) return entityLink(tagged(value, "$entity"));
  if (tagged(value, "$bytes")) return h("span.none", null, `${count(tagged(value, "$bytes").length)} bytes`);
  const parts = partsOf(value);
  if (!parts) return h("span.number", null, asText(value));
  const isList = Array.isArray(value);
  if (depth > 1) return h("span.none", null, isList ? `[${parts.length}]` : "{…}");
  const shown = parts
    .slice(0, 6)
    .map(([key, part]) => h("span.part", null, !isList && h("span.key", null, key), preview(part, format, depth + 1)));
  const more = parts.length > 6 && h("span.none", null, `+${count(parts.length - 6)}`);
  const [open, close] = isList ? "[]" : depth > 0 || !parts.length ? "{}" : "";
  return h("span.parts", null, open, shown, more, close);
}

/** The field that is being edited. @type {{key: string, text: string, error: string | null} | null} */
let editing = null;
/** How many parts each list or map shows, where that is not the usual. @type {Map<string, number>} */
const unfolded = new Map();

/**
 * @param {Target} target
 * @param {Value} value
 */
function editor(target, value) {
  const own = editing;
  if (!own) return null;
  const close = () => {
    editing = null;
    redraw();
    document.querySelectorAll("[data-field]").forEach((it) => {
      if (it instanceof HTMLElement && it.dataset.field === own.key) it.focus();
    });
  };
  const submit = async () => {
    const params = { ...target, value: typeof value === "string" ? own.text : fromText(own.text) };
    const method = target.resource ? "world.mutate_resources" : "world.mutate_components";
    // A string may be the name of a variant or an option's content, for which JSON is meant.
    const retry = (/** @type {unknown} */ error) =>
      typeof value === "string" && fromText(own.text) !== own.text && error instanceof Refusal
        ? edit(method, { ...target, value: fromText(own.text) })
        : Promise.reject(error);
    try {
      await edit(method, params).catch(retry);
      close();
    } catch (error) {
      own.error = error instanceof Refusal ? error.brief : String(error);
      redraw();
    }
  };
  const input = h("input.editor", {
    key: "editor",
    value: own.text,
    "aria-label": `New value of ${targetLabel(target)}`,
    "aria-invalid": own.error !== null,
    spellcheck: "false",
    oninput: (event) => Object.assign(own, { text: event.target.value }),
    onkeydown: (event) => (event.key === "Enter" ? submit() : event.key === "Escape" && close()),
  });
  return [input, own.error !== null && h("div.refusal", { key: "refusal", role: "alert" }, prose(own.error))];
}

/**
 * @param {Target} target
 * @param {Value} value
 */
function beginEditing(target, value) {
  editing = { key: keyOf(target), text: typeof value === "string" ? value : asText(value), error: null };
  redraw();
  /** @type {HTMLInputElement | null} */ (document.querySelector("input.editor"))?.select();
}

/** @param {Target} target */
export function whoButton(target) {
  const isOn = state.followed !== null && keyOf(state.followed) === keyOf(target);
  const props = { class: "tool", "aria-pressed": isOn, title: "Who changed this? (W)" };
  return iconButton("who", `Who changed ${targetLabel(target)}?`, () => follow(target), props);
}

/**
 * @param {string} label
 * @param {Value} value
 * @param {Target | null} target It is null where no path leads.
 * @param {number} depth
 * @returns {HTMLElement[]}
 */
function field(label, value, target, depth) {
  const [parts, key] = [partsOf(value), keyOf(target)];
  const shown = unfolded.get(key) ?? (target && depth < 2 && (parts?.length ?? 0) <= MOST_UNFOLDED ? PARTS_SHOWN : 0);
  const isNumber = typeof value === "number" || typeof value === "boolean";
  const fold = () => {
    unfolded.set(key, shown ? 0 : PARTS_SHOWN);
    redraw();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (!target || event.target !== event.currentTarget || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") beginEditing(target, value);
    else if (event.key === "w") follow(target);
    else if (event.key === "p" && isNumber) togglePlot(target);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const isPlotted = state.plots.some((it) => keyOf(it) === key);
  const content =
    target && editing?.key === key
      ? editor(target, value)
      : h(
          "div.shown",
          {
            key: "shown",
            tabindex: target && 0,
            "data-field": target && key,
            onkeydown,
            onclick: () => target && beginEditing(target, value),
          },
          parts?.length && shown
            ? h("span.none", null, Array.isArray(value) ? `${count(parts.length)} items` : "{…}")
            : preview(value, exact),
        );
  const row = h(
    "div.field",
    {
      key: `${depth} ${label} ${key}`,
      style: `--depth: ${depth}`,
      class: target && state.followed && keyOf(state.followed) === key && "followed",
    },
    target && parts?.length
      ? h("button.label", { onclick: fold, "aria-expanded": shown > 0 }, icon(shown ? "down" : "right"), label)
      : h("span.label", { title: label }, label),
    h("div.value", null, content),
    h(
      "span.tools",
      null,
      target &&
        isNumber &&
        iconButton("plot", `Plot ${targetLabel(target)}`, () => togglePlot(target), {
          class: "tool",
          "aria-pressed": isPlotted,
          title: "Plot over time (P)",
        }),
      target && whoButton(target),
    ),
  );
  return [row, ...(parts && shown ? partRows(parts, target, depth + 1, shown) : [])];
}

/**
 * @param {[string, Value][]} parts
 * @param {Target | null} whole
 * @param {number} depth
 * @param {number} shown
 */
function partRows(parts, whole, depth, shown) {
  const rows = parts.slice(0, shown).flatMap(([step, part]) => {
    const path = whole?.path ? `${whole.path}.${step}` : step;
    return field(step, part, whole && step && !step.includes(".") ? { ...whole, path } : null, depth);
  });
  const showMore = () => {
    unfolded.set(keyOf(whole), shown + 10 * PARTS_SHOWN);
    redraw();
  };
  const left = parts.length - shown;
  return left > 0
    ? [...rows, h("button.more", { key: `more ${keyOf(whole)}`, onclick: showMore }, `${count(left)} more`)]
    : rows;
}

/**
 * A component or a resource, with a row for each field.
 * @param {string} title
 * @param {Value | undefined} value
 * @param {Target} target
 * @param {{badge?: string | false, tool?: Child}} extras
 */
export function card(title, value, target, { badge, tool }) {
  const isLong = Array.isArray(value) && value.length > MOST_UNFOLDED;
  const parts = value === undefined || tagged(value, "$variant") || isLong ? null : partsOf(value);
  const isBare = value === undefined || (value === null && !target.resource && editing?.key !== keyOf(target));
  const rows = parts?.length
    ? partRows(parts, target, 0, unfolded.get(keyOf(target)) ?? PARTS_SHOWN)
    : !isBare && field("value", value, target, 0);
  const role = target.resource ? "resource" : "component";
  const name = target.resource ?? target.component;
  const isRewound = state.types.some((it) => it.role === role && it.name === name && it.rewound);
  const setWhole =
    value === null && isBare && h("button.hint.tool", { onclick: () => beginEditing(target, null) }, "set a value");
  return h(
    "section.card",
    { key: title, "aria-label": title, class: badge === "disabled" && "off" },
    h(
      "header",
      null,
      h("h3", null, title),
      badge && h("span.badge", null, badge),
      value === undefined && h("span.hint", { title: "Declare it `saved` to see and edit its value" }, "not saved"),
      setWhole,
      h("span.tools", null, tool, isRewound && (value !== undefined || !target.resource) && whoButton(target)),
    ),
    rows,
  );
}

/**
 * One whose fields can only be read.
 * @param {string} title
 * @param {Value} value
 */
export function plainCard(title, value) {
  const header = h("header", null, h("h3", null, title), h("span.hint", null, "read only"));
  return h(
    "section.card",
    { key: title, "aria-label": title },
    header,
    partRows(partsOf(value) ?? [], null, 0, PARTS_SHOWN),
  );
}
