// Starts the example, and opens its page in Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const target = process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../../target", import.meta.url));
export const EXAMPLE = process.env.EXAMPLE ?? `${target}/debug/examples/inspect`;

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

/**
 * The game is paused at the end of `frame`, with all its frames in the history.
 * @param {import("playwright-core").Browser} browser
 * @param {{frame?: number, entities?: number, colorScheme?: "light" | "dark"}} [options]
 */
export async function openGame(browser, { frame = 65, entities = 200, colorScheme = "light" } = {}) {
  const child = spawn(EXAMPLE, ["--address", "127.0.0.1:0", "--entities", String(entities)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = await once(createInterface(child.stdout), "line");
  const url = new URL(line);

  /**
   * @param {string} method
   * @param {object} [params]
   */
  async function call(method, params) {
    const headers = { Authorization: `Bearer ${url.hash.replace("#token=", "")}` };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const { result, error } = await (await fetch(`${url.origin}/rpc`, { method: "POST", headers, body })).json();
    if (error) throw new Error(error.message);
    return result;
  }

  const paused = await call("time.pause");
  if (paused.frame > frame) await call("time.rewind", { frame });
  else await call("time.step", { frames: frame - paused.frame });

  const page = await browser.newPage({ viewport: { width: 1360, height: 780 }, colorScheme });
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (it) => it.text().includes("Content Security Policy") && problems.push(it.text()));
  page.on("request", (it) => new URL(it.url()).origin !== url.origin && problems.push(`fetched ${it.url()}`));
  await page.goto(url.href);
  await page.locator("[data-entity]").first().waitFor();

  const close = async () => {
    child.kill();
    await page.close();
  };
  return { page, url, call, problems, child, close };
}
