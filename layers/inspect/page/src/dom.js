// Building and updating the page. Text only ever becomes a text node, so nothing from the game is markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

/** @type {WeakMap<Node, Props>} */
const propsOf = new WeakMap();

const SVG = new Set(["svg", "g", "path", "rect", "line", "circle", "text", "title"]);

/**
 * An element. `tag` may have classes after dots. A prop is an attribute, or a handler if it is a function.
 * @param {string} tag
 * @param {Props | null} [props]
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function h(tag, props, ...children) {
  const [name = "div", ...classes] = tag.split(".");
  const element = /** @type {HTMLElement} */ (
    SVG.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name)
  );
  const names = [...classes, props?.class].filter(Boolean).join(" ");
  assign(element, { ...props, class: names || null });
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  const leaves = children.flat(2).filter((it) => it !== false && it !== null && it !== undefined);
  return leaves.map((it) => (it instanceof Node ? it : document.createTextNode(String(it))));
}

/**
 * @param {HTMLElement} element
 * @param {Props} props
 */
function assign(element, props) {
  const old = propsOf.get(element) ?? {};
  for (const key of new Set([...Object.keys(old), ...Object.keys(props)])) {
    const value = props[key];
    if (key.startsWith("on")) {
      // `onfocusout` and its like are no properties, so each listener looks up the latest handler.
      if (!(key in old)) element.addEventListener(key.slice(2), (event) => handle(element, key, event));
      props[key] = value;
    } else if (value === old[key]) {
      // It is as it was.
    } else if (key === "style") {
      element.style.cssText = String(value ?? "");
    } else if (key === "value" && "value" in element) {
      element.value = String(value ?? "");
    } else if (value === null || value === undefined || (value === false && !key.startsWith("aria-"))) {
      element.removeAttribute(key);
    } else {
      element.setAttribute(key, value === true && !key.startsWith("aria-") ? "" : String(value));
    }
  }
  propsOf.set(element, props);
}

/**
 * @param {HTMLElement} element
 * @param {string} key
 * @param {Event} event
 */
function handle(element, key, event) {
  const handler = propsOf.get(element)?.[key];
  if (typeof handler === "function") handler(event);
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${propsOf.get(node)?.key ?? ""}`;

/**
 * Makes an element's children look like these, and keeps the nodes that it can. So focus, scrolling and
 * half-typed text outlast an update. Siblings that come and go need a `key`.
 * @param {Element} parent
 * @param {...Child} children
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const alike = spare.get(identity(node)) ?? [];
    alike.push(node);
    spare.set(identity(node), alike);
  }
  const kept = wanted.map((node) => spare.get(identity(node))?.shift());
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  wanted.forEach((node, position) => {
    const old = kept[position];
    if (old instanceof Element) {
      assign(/** @type {HTMLElement} */ (old), propsOf.get(node) ?? {});
      patch(old, [...node.childNodes]);
    } else if (old && old.nodeValue !== node.nodeValue) {
      old.nodeValue = node.nodeValue;
    }
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  });
}

const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 3.5v9M12 3.5L6.5 8l5.5 4.5z",
  next: "M12 3.5v9M4 3.5L9.5 8 4 12.5z",
  into: "M2.5 9a5.6 5.6 0 0110.6-1.6M13.5 3.8v3.9H9.6M8 11.3a.9.9 0 100 1.8.9.9 0 000-1.8z",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  down: "M3.5 6L8 10.5 12.5 6",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
  who: "M2.5 8a5.5 5.5 0 105.5-5.5A5.5 5.5 0 003.4 5M3 2.5v3h3M8 5.3V8l2 1.3",
  plot: "M2 12l3.5-5 3 3L14 3.5",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  theme: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 2.5v11M8 5h4.5M8 8h5.5M8 11h4.5",
  help: "M5.7 6a2.3 2.3 0 113.4 2C8.4 8.4 8 8.8 8 9.7M8 12.3v.2",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} action
 * @param {Props} [props]
 */
export function iconButton(name, label, action, props) {
  return h("button.plain", { title: label, "aria-label": label, onclick: () => action(), ...props }, icon(name));
}

/**
 * What a view shows when it has nothing to show.
 * @param {string} title
 * @param {...Child} advice
 */
export function empty(title, ...advice) {
  return h("div.empty", { key: "empty" }, h("strong", null, title), h("p", null, ...advice));
}

/**
 * A message from the game, in which backticks set code apart.
 * @param {string} message
 */
export function prose(message) {
  const text = message.charAt(0).toUpperCase() + message.slice(1);
  return text.split("`").map((part, position) => (position % 2 ? h("code", null, part) : part));
}

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US");

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} micros */
export function duration(micros) {
  if (micros >= 1000) return `${(micros / 1000).toFixed(micros < 10_000 ? 2 : 1)} ms`;
  return `${micros.toFixed(micros < 10 ? 1 : 0)} µs`;
}

/**
 * "1–100 of 5,000", between two arrows.
 * @param {number} offset
 * @param {number} size
 * @param {number} total
 * @param {(offset: number) => void} turnTo
 */
export function pager(offset, size, total, turnTo) {
  const last = Math.min(offset + size, total);
  return h(
    "span.pager",
    null,
    iconButton("left", "Previous page", () => turnTo(Math.max(0, offset - size)), { disabled: offset === 0 }),
    h("span", null, total ? `${count(offset + 1)}–${count(last)} of ${count(total)}` : "0 of 0"),
    iconButton("right", "Next page", () => turnTo(offset + size), { disabled: last >= total }),
  );
}
