// Takes the README's pictures.

import { fileURLToPath } from "node:url";
import { launchBrowser, openGame } from "./game.js";

const browser = await launchBrowser();
const { page, close } = await openGame(browser, { frame: 545 });

/**
 * @param {string} name
 * @param {"light" | "dark"} colorScheme
 * @param {string} awaited
 */
async function take(name, colorScheme, awaited) {
  await page.emulateMedia({ colorScheme });
  await page.locator(awaited).first().waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: fileURLToPath(new URL(`../../../../docs/inspector-${name}.png`, import.meta.url)) });
}

try {
  await page.locator("[data-entity='0v1']").click();
  await page.getByRole("button", { name: "Plot Ada › Health.now" }).click();
  await take("entities", "dark", ".plot .chart");

  await page.getByRole("button", { name: "Tree" }).click();
  await page.getByRole("button", { name: "Unfold Ada" }).click();
  await page.getByRole("button", { name: "Who changed Ada › Health.now?" }).click();
  await page.getByRole("button", { name: "Previous change" }).click();
  await take("who-changed", "light", ".writes li");

  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Close the plot" }).click();
  await page.getByRole("tab", { name: "Systems" }).click();
  await page.locator(".node[aria-label=burn_torches]").click();
  await take("systems", "dark", "dl.about");
} finally {
  await close();
  await browser.close();
}
