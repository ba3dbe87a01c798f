// Turns what is typed in the search box into a query's filter.

import { NAME, typeLabel } from "./state.js";
import { fromText } from "./values.js";

/** @import { Value } from "./protocol.js" */

const TERM = /([^\s=!<>~"]+)\s*(==|!=|<=|>=|[=<>~])\s*("[^"]*"|\S*)|"([^"]*)"?|(\S+)/g;

/**
 * `Health` and `!Health` ask for a component, `Health.now < 50` compares a field, and `12v1` is a handle.
 * Any other word, or text in quotes, is part of a name.
 * @param {string} text
 * @param {string[]} components
 */
export function parseSearch(text, components) {
  const find = (/** @type {string} */ word) => components.find((it) => it === word || typeLabel(it) === word);
  /** @type {{with: string[], without: string[], name: string, where: {component: string, path: string, op: string, value: Value}[]}} */
  const filter = { with: [], without: [], name: "", where: [] };
  /** @type {{filter: typeof filter, handle: string | null, mistake: string | null}} */
  const search = { filter, handle: null, mistake: null };
  const words = [];
  for (const [, field, op, operand, quoted, word = ""] of text.matchAll(TERM)) {
    if (field && op) {
      // A component's own name may have dots in it.
      const steps = field.split(".");
      const length = steps.findLastIndex((_, last) => find(steps.slice(0, last + 1).join("."))) + 1;
      const component = find(steps.slice(0, length).join("."));
      if (!component) search.mistake = `there is no component \`${steps[0]}\``;
      else if (!operand) filter.with.push(component);
      else filter.where.push({ component, path: steps.slice(length).join("."), op, value: fromText(operand) });
    } else if (quoted !== undefined) {
      words.push(quoted);
    } else if (/^\d+v\d+$/.test(word)) {
      search.handle = word;
    } else if (word.startsWith("!")) {
      const component = find(word.slice(1));
      if (component) filter.without.push(component);
      else if (word.length > 1) search.mistake = `there is no component \`${word.slice(1)}\``;
    } else {
      const component = find(word);
      if (component) filter.with.push(component);
      else words.push(word);
    }
  }
  filter.name = words.join(" ");
  const named = [...filter.where.map((it) => it.component), ...filter.with].filter((it) => it !== NAME);
  return { ...search, named };
}
