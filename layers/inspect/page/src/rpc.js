// Calls to the game.

/** @import { Results } from "./protocol.js" */

/** The game has refused a call. */
export class Refusal extends Error {
  /** @param {{message: string, data?: {cause: string}}} error */
  constructor({ message, data }) {
    super(message);
    /** Without saying whose value it is, for showing beside that. */
    this.brief = data?.cause ?? message;
  }
}

/** The call has not reached the game. */
export class Unreachable extends Error {
  /** @param {"gone" | "token"} reason */
  constructor(reason) {
    super(reason === "token" ? "the game does not accept this page's token" : "the game does not answer");
    this.reason = reason;
  }
}

/**
 * `JSON.parse`, but an integer that a number cannot hold keeps its digits.
 * @param {string} text
 */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, context) => {
    const isWide = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "");
    return isWide ? { $integer: context?.source } : value;
  };
  return JSON.parse(text, revive);
}

/**
 * @template {keyof Results} M
 * @param {M} method
 * @param {object} [params]
 * @returns {Promise<Results[M]>}
 */
export async function call(method, params = {}) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  const request = {
    method: "POST",
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}`, "Content-Type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  };
  const gone = () => Promise.reject(new Unreachable("gone"));
  const response = await fetch("rpc", request).catch(gone);
  const text = await response.text().catch(gone);
  if (response.status === 401) throw new Unreachable("token");
  if (!response.ok) throw new Refusal({ message: text });
  const { result, error } = parse(text);
  if (error) throw new Refusal(error);
  return result;
}

/**
 * The same, but a refusal is a result, for a view to show.
 * @template {keyof Results} M
 * @param {M} method
 * @param {object} [params]
 * @returns {Promise<Results[M] | Refusal>}
 */
export function ask(method, params) {
  return call(method, params).catch((error) => (error instanceof Refusal ? error : Promise.reject(error)));
}
