// The entities, as a table or a tree, beside the one that is selected.

import { count, empty, h, icon, iconButton, pager, prose } from "./dom.js";
import { entityView } from "./entity.js";
import { ask, call, Refusal } from "./rpc.js";
import { parseSearch } from "./search.js";
import { attempt, edit, moment, NAME, noteName, state, typeLabel, update } from "./state.js";
import { preview } from "./values.js";

/** @import { Row, Rows } from "./protocol.js" */
/** @typedef {Row & {depth: number, parent: string | null, unlisted: number}} Line */

const PAGE = 100;
const MOST_COLUMNS = 12;

let text = "";
/** The text that the lines were found by. */
let answered = "";
let isTree = false;
let offset = 0;
let total = 0;
/** @type {Line[] | null} */
let lines = null;
/** @type {string | null} */
let mistake = null;
/** The unfolded entities, each with how many of its children are listed. @type {Map<string, number>} */
const unfolded = new Map();

const componentNames = () => state.types.filter((it) => it.role === "component").map((it) => it.name);
const search = () => parseSearch(text, componentNames());

/**
 * @param {Rows} page
 * @param {number} depth
 * @param {string | null} parent
 * @returns {Promise<Line[]>}
 */
async function withChildren(page, depth, parent) {
  const branches = page.rows.map(async (row, position) => {
    const limit = isTree && row.children ? unfolded.get(row.entity) : 0;
    const children = limit ? await call("world.list_children", { entity: row.entity, limit, ...moment() }) : null;
    const unlisted = parent && position === page.rows.length - 1 ? page.total - page.rows.length : 0;
    return [
      { ...row, depth, parent, unlisted },
      ...(children ? await withChildren(children, depth + 1, row.entity) : []),
    ];
  });
  return (await Promise.all(branches)).flat();
}

/** @returns {Promise<Rows | Refusal>} */
async function fetchPage() {
  const { filter, handle, mistake } = search();
  if (mistake) return new Refusal({ message: mistake });
  if (handle) {
    const found = await ask("world.get_entity", { entity: handle, ...moment() });
    if (found instanceof Refusal) return found;
    const types = found.components.map((it) => it.name);
    const valued = found.components.flatMap((it) => (it.value === undefined ? [] : [[it.name, it.value]]));
    const disabled = found.components.filter((it) => !it.enabled).map((it) => it.name);
    const row = { ...found, types, disabled, children: 0, components: Object.fromEntries(valued) };
    return found.alive ? { total: 1, rows: [row] } : { total: 0, rows: [] };
  }
  const page = { offset, limit: PAGE, ...moment() };
  if (isTree && !text.trim()) return ask("world.list_children", page);
  return ask("world.query", { filter, strict: true, data: isTree ? {} : { option: "all" }, ...page });
}

async function loadList() {
  const asked = text;
  const page = await fetchPage();
  answered = asked;
  mistake = page instanceof Refusal ? page.message : null;
  if (page instanceof Refusal) return;
  if (offset > 0 && offset >= page.total) return turnTo(Math.max(0, Math.ceil(page.total / PAGE) - 1) * PAGE);
  [lines, total] = [await withChildren(page, 0, null), page.total];
  for (const { entity, name } of lines) noteName(entity, name);
}

/** @param {number} first */
function turnTo(first) {
  offset = first;
  document.querySelector(".list .scroll")?.scrollTo({ top: 0 });
  update();
}

/** @param {string} entity */
function select(entity) {
  update({ entity });
  document.querySelector("[aria-selected=true][data-entity]")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} entity
 * @param {number} limit
 */
function unfold(entity, limit) {
  if (limit) unfolded.set(entity, Math.min(limit, 1000));
  else unfolded.delete(entity);
  update();
}

/** @param {Line} line */
function rowProps({ entity, dormant }) {
  const isSelected = state.entity === entity;
  return {
    key: entity,
    "data-entity": entity,
    "aria-selected": isSelected,
    class: dormant && "off",
    onclick: () => select(entity),
  };
}

/** @param {Line} line */
const title = ({ name, dormant }) => [h("span.name", null, name ?? ""), dormant && h("span.badge", null, "dormant")];

/** @param {Line[]} rows */
function table(rows) {
  /** @type {Map<string, number>} */
  const holders = new Map();
  for (const row of rows) {
    for (const [name, value] of Object.entries(row.components)) {
      if (value !== null && name !== NAME) holders.set(name, (holders.get(name) ?? 0) + 1);
    }
  }
  // Only a large difference moves a column, so that they stay put while the game runs.
  const rarity = (/** @type {string} */ name) => ((holders.get(name) ?? 0) * 2 >= rows.length ? 0 : 1);
  const common = [...holders.keys()].sort((a, b) => rarity(a) - rarity(b) || a.localeCompare(b));
  const asked = search().named.filter((it) => holders.has(it));
  const columns = [...new Set([...asked, ...common.filter((it) => rarity(it) === 0)])].slice(0, MOST_COLUMNS);
  const cell = (/** @type {Line} */ row, /** @type {string} */ name) =>
    h(
      "td.data",
      { class: row.disabled.includes(name) && "off" },
      Object.hasOwn(row.components, name) && preview(row.components[name]),
    );
  const head = ["Entity", "Name", ...columns.map(typeLabel), columns.length ? "Others" : "Components"];
  const line = (/** @type {Line} */ row) =>
    h(
      "tr",
      rowProps(row),
      h("td.handle", null, row.entity),
      h("td", null, title(row)),
      columns.map((name) => cell(row, name)),
      h("td", null, chips(row, columns)),
    );
  return h(
    "table.rows",
    { key: "table", role: "grid", "aria-label": "Entities" },
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        head.map((it) => h("th", null, it)),
      ),
    ),
    h("tbody", null, rows.map(line)),
  );
}

/**
 * @param {Line} row
 * @param {string[]} shownElsewhere
 */
function chips({ types, disabled }, shownElsewhere) {
  const names = types.filter((it) => it !== NAME && !shownElsewhere.includes(it));
  return names.map((name) => h("span.chip", { class: disabled.includes(name) && "off" }, typeLabel(name)));
}

/** @param {Line} line */
function branch(line) {
  const { entity, depth, children, parent, unlisted } = line;
  const isOpen = unfolded.has(entity);
  const label = `${isOpen ? "Fold" : "Unfold"} ${line.name ?? entity}`;
  const listed = unfolded.get(parent ?? "") ?? 0;
  const more = () => unfold(parent ?? "", listed + PAGE);
  return [
    h(
      "div.branch",
      {
        ...rowProps(line),
        role: "treeitem",
        "aria-level": depth + 1,
        "aria-expanded": children ? isOpen : null,
        style: `--depth: ${depth}`,
      },
      children ? iconButton(isOpen ? "down" : "right", label, () => unfold(entity, isOpen ? 0 : PAGE)) : h("span.gap"),
      title(line),
      h("span.handle", null, entity),
      children > 0 && h("span.hint", null, `${count(children)} ${children === 1 ? "child" : "children"}`),
      h("span.chips", null, chips(line, [])),
    ),
    unlisted > 0 &&
      h("button.more", { key: `more ${parent}`, onclick: more, disabled: listed >= 1000 }, `${count(unlisted)} more`),
  ];
}

function list() {
  if (mistake) return empty("That search does not work", prose(mistake), ".");
  if (!lines) return empty("Loading…");
  if (lines.length)
    return isTree ? h("div", { key: "tree", role: "tree", "aria-label": "Entities" }, lines.map(branch)) : table(lines);
  if (!text.trim()) return empty("No entities", "This world is empty. Spawn one to begin.");
  return empty(
    "Nothing matches",
    prose("Search by name, by component as in `Health !Shield`, or by value as in `Health.now < 50`."),
  );
}

function toolbar() {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    text = target.value;
    turnTo(0);
  };
  const onkeydown = (/** @type {KeyboardEvent & {target: HTMLElement}} */ event) => {
    const first = lines?.[0];
    if (event.key === "Escape" || event.key === "Enter" || event.key === "ArrowDown") event.target.blur();
    if ((event.key === "Enter" || event.key === "ArrowDown") && first) select(first.entity);
  };
  const mode = (/** @type {string} */ label, /** @type {boolean} */ wanted) => {
    const onclick = () => {
      [isTree, lines] = [wanted, null];
      turnTo(0);
    };
    return h("button", { "aria-pressed": isTree === wanted, onclick }, label);
  };
  const spawn = () => attempt(async () => update({ entity: (await edit("world.spawn_entity", {})).entity }));
  return h(
    "div.toolbar",
    null,
    h(
      "label.search",
      null,
      icon("search"),
      h("input", {
        id: "search",
        "aria-label": "Search",
        placeholder: "Name, !Tag or Type.field < 50",
        title: "Search by name, by the components that an entity has or lacks, or by the value of a field",
        value: text,
        spellcheck: "false",
        autocomplete: "off",
        oninput,
        onkeydown,
      }),
      h("kbd", null, "/"),
    ),
    h("span.segments", null, mode("Table", false), mode("Tree", true)),
    pager(offset, PAGE, total, turnTo),
    h("button", { onclick: spawn }, icon("plus"), "Spawn"),
  );
}

/** @type {import("./state.js").View} */
export const entitiesView = {
  load: loadList,
  render: () => [
    h("section.pane.list", { key: "list" }, toolbar(), h("div.scroll", { "aria-busy": answered !== text }, list())),
    entityView.render(),
  ],
  onKey(key) {
    const position = lines?.findIndex((it) => it.entity === state.entity) ?? -1;
    const line = lines?.[position];
    const next = lines?.[key === "ArrowUp" ? position - 1 : position + 1];
    if (key === "ArrowUp" || key === "ArrowDown") next && select(next.entity);
    else if (key === "PageDown" && offset + PAGE < total) turnTo(offset + PAGE);
    else if (key === "PageUp") turnTo(Math.max(0, offset - PAGE));
    else if (key === "ArrowRight" && line && isTree) unfold(line.entity, PAGE);
    else if (key === "ArrowLeft" && line && isTree)
      unfolded.has(line.entity) ? unfold(line.entity, 0) : select(line.parent ?? line.entity);
    else if (key === "Enter") /** @type {HTMLElement | null} */ (document.querySelector("[data-field]"))?.focus();
    else return false;
    return true;
  },
};
