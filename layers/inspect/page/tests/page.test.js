// Each view of the page, as a person uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { EXAMPLE, launchBrowser, openGame } from "./game.js";

/** @import { Locator, Page } from "playwright-core" */

const browser = await launchBrowser();
after(() => browser.close());

/**
 * @param {string} name
 * @param {(game: Awaited<ReturnType<typeof openGame>>) => Promise<void>} use
 * @param {Parameters<typeof openGame>[1]} [options]
 */
function pageTest(name, use, options) {
  test(name, async (context) => {
    const game = await openGame(browser, options);
    context.after(game.close);
    await use(game);
    assert.deepEqual(game.problems, []);
  });
}

/**
 * Waits until the element has the text.
 * @param {Locator} element
 * @param {string | RegExp} hasText
 */
const shows = (element, hasText) => element.filter({ hasText }).first().waitFor();

/** @type {(within: Page | Locator, name: string) => Locator} */
const region = (within, name) => within.getByRole("region", { name, exact: true });
/** @type {(within: Page | Locator, name: string) => Locator} */
const button = (within, name) => within.getByRole("button", { name, exact: true });
/** @type {(page: Page, card: string, label: string) => Locator} */
const field = (page, card, label) =>
  region(page, card).locator(".field", { has: page.locator(".label").getByText(label, { exact: true }) });
/** @type {(page: Page, name: string) => Promise<void>} */
const select = (page, name) => page.locator("[data-entity] .name").getByText(name, { exact: true }).click();

/**
 * @param {Locator} row
 * @param {string} text
 */
async function type(row, text) {
  if (!(await row.getByRole("textbox").count())) await row.locator(".shown").click();
  await row.getByRole("textbox").fill(text);
  await row.getByRole("textbox").press("Enter");
}

pageTest(
  "entities are searched, paged and shown as a tree",
  async ({ page }) => {
    const [search, pager] = [page.getByLabel("Search"), page.locator(".pager")];
    await shows(pager, "1–100 of 20,000");
    await button(page, "Next page").click();
    await shows(page.locator("tbody tr"), "Goblin 150");
    /** @type {[string, string, string][]} */
    const searches = [
      ["goblin 19993", "1–1 of 1", "Goblin 19993"],
      ["Hero !Shield", "1–2 of 2", "Cleo"],
      ["Weapon.damage < 5", "1–1 of 1", "Staff"],
      ["Hero.class = Ranger", "1–1 of 1", "Bran"],
      ["0v1", "1–1 of 1", "Ada"],
    ];
    for (const [text, range, name] of searches) {
      await search.fill(text);
      await shows(page.locator("tbody tr"), name);
      await shows(pager, range);
    }
    await search.fill("dragon");
    await page.getByText("Nothing matches").waitFor();
    await search.fill("Helth.now < 3");
    await page.getByText("There is no component Helth").waitFor();

    await search.fill("");
    await button(page, "Tree").click();
    await button(page, "Unfold Ada").click();
    await shows(page.locator("[role=treeitem][aria-level='2']"), "Torch");
  },
  { entities: 20_000, frame: 3 },
);

pageTest("an entity shows what is disabled or not saved, and its links lead both ways", async ({ page }) => {
  await select(page, "Bran");
  await shows(region(page, "Shield"), "disabled");
  await shows(region(page, "Footsteps"), "not saved");
  await region(page, "Guards ←").getByRole("button", { name: "Cleo" }).click();
  await shows(region(page, "Guards →"), "Bran");
  await region(page, "Children").getByRole("button", { name: "Staff" }).click();
  await shows(region(page, "Parent"), "Cleo");
});

pageTest("an entity is edited, and a bad value is refused beside its field", async ({ page, call }) => {
  await select(page, "Ada");
  const now = field(page, "Health", "now");
  await type(now, "-4");
  await shows(now.getByRole("alert"), "expected u32");
  await type(now, "42");
  await shows(now.locator(".shown"), "42");
  const { components } = await call("world.get_components", { entity: "0v1", components: ["Health"] });
  assert.deepEqual(components.Health, { now: 42, most: 300 });

  await type(field(page, "Hero", "target"), "1v1");
  await field(page, "Hero", "target").getByRole("button", { name: "Bran" }).click();
  await shows(page.locator("h2"), "Bran");

  await button(page, "Spawn").click();
  await shows(page.locator(".pager"), "of 201");
  await shows(page.locator("h2"), "Entity");
  await page.getByLabel("Add a component").selectOption("Weapon");
  await button(page, "Add").click();
  await shows(field(page, "Weapon", "damage"), "9");
  await button(page, "Remove Weapon").click();
  await region(page, "Weapon").waitFor({ state: "detached" });
  await button(page, "Delete the entity").click();
  await page.getByText("Not alive").waitFor();
  await shows(page.locator(".pager"), "of 200");
});

pageTest("names from the game stay text", async ({ page }) => {
  const name = "<img src=x onerror=alert(1)><b>`bold`</b>";
  await select(page, "Ada");
  await type(field(page, "Name", "value"), name);
  await shows(page.locator("tbody tr"), name);
  await shows(page.locator("h2"), name);
  assert.equal(await page.locator("main img, main b").count(), 0);
});

pageTest(
  "resources are edited, and states and recent events are shown",
  async ({ page, call }) => {
    await page.getByRole("tab", { name: "Resources" }).click();
    await shows(region(page, "Sky"), /state.*Day/);
    await shows(region(page, "Time"), /read only.*frame100/);
    await shows(region(page, "Random"), /[0-9a-f]{64}/);
    await type(field(page, "Score", "gold"), "777");
    await shows(field(page, "Score", "gold").locator(".shown"), "777");
    assert.equal((await call("world.get_resources", { resource: "Score" })).value.gold, 777);
    await region(page, "Slain").getByRole("button", { name: "frame" }).last().click();
    await shows(page.locator("#mode"), "In the past");
  },
  { entities: 1000, frame: 100 },
);

pageTest("the search's hint fits beside two panes, and a field's buttons are plain to see", async ({ page }) => {
  await select(page, "Ada");
  await button(page, "Who changed Ada › Health.now?").click();
  await page.locator(".blame").waitFor();
  const spare = await page.getByLabel("Search").evaluate((/** @type {HTMLInputElement} */ input) => {
    const pen = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    const { fontSize, fontFamily } = getComputedStyle(input);
    pen.font = `${fontSize} ${fontFamily}`;
    return input.clientWidth - pen.measureText(input.placeholder).width;
  });
  assert.ok(spare >= 0, `${spare} pixels to spare`);
  assert.equal(await button(page, "Plot Ada › Health.most").evaluate((it) => getComputedStyle(it).opacity), "1");
});

pageTest("systems have a graph, a timeline, frame times and storages", async ({ page }) => {
  await page.getByRole("tab", { name: "Systems" }).click();
  await button(page.getByRole("group", { name: "The schedule" }), "aim").click();
  await shows(page.locator(".about"), "wander (Position)");
  await region(page, "Timeline").locator(".run.critical").first().waitFor();
  await shows(region(page, "Timeline"), "frame 65 took");
  await shows(region(page, "Frame times"), "median");
  await shows(region(page, "Storages").locator("tr"), /Goblin193.*B.*%/);
});

pageTest("time is stepped, dragged back, edited and run on", async ({ page, call }) => {
  const [frame, mode, health] = [page.locator("#frame"), page.locator("#mode"), field(page, "Health", "now")];
  await select(page, "Ada");
  await button(page, "Next frame").click();
  await shows(frame, "66");
  await button(page, "Next system").click();
  await shows(page.locator("#moment"), /Frame 67, after turn_sky \(1 of/);
  await button(page, "Next system").click();
  await shows(page.locator("#moment"), /\(2 of/);

  await page.getByRole("slider", { name: "Frame" }).fill("30");
  await shows(health, "295");
  await shows(mode, "In the past");
  await button(page, "Previous frame").click();
  await shows(health, "300");
  await button(page, "Plot Ada › Health.now").click();
  await shows(page.locator(".plot .scale"), /300\s*296.50\s*293/);

  await type(health, "100");
  await shows(mode, "Paused");
  assert.equal((await call("time.status")).history.last, 29);
  await button(page, "Next frame").click();
  await shows(health, "96");

  await page.getByRole("slider", { name: "Frame" }).fill("10");
  await button(page, "Run on from here").click();
  await shows(mode, "Live");
  await shows(health, /29\d/);
  await button(page, "Pause").click();
  await shows(mode, "Paused");
});

pageTest("the planted bug is hunted down by keyboard", async ({ page }) => {
  const blame = page.getByRole("complementary", { name: "Who changed this?" });
  await page.keyboard.press("/");
  await page.keyboard.type("ada");
  await shows(page.locator(".pager"), "1–1 of 1");
  await page.keyboard.press("Enter");
  await field(page, "Health", "now").waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.press("w");
  await shows(blame, "Nobody changed it in frame 65");
  await page.keyboard.press("b");
  await shows(blame.getByRole("listitem"), /regenerate.*297.*298/);
  await shows(blame.getByRole("listitem"), /burn_torches.*command.*298.*293/);
  await shows(blame, "The replay matched");
  await blame.getByRole("button", { name: "regenerate" }).click();
  await shows(field(page, "Health", "now"), "298");
});

pageTest(
  "two frames are compared, and a deletion is traced",
  async ({ page }) => {
    await page.getByRole("tab", { name: "Compare" }).click();
    await page.getByLabel("From frame").fill("29");
    await page.getByLabel("From frame").press("Enter");
    await page.getByRole("button", { name: /^Torch \d/ }).click();
    await shows(page.locator("tbody tr"), /Torch\.fuel10097/);

    await page.getByRole("button", { name: /^Entities \d/ }).click();
    await page.locator("tbody tr", { hasText: "deleted" }).first().getByRole("button", { name: "Who changed" }).click();
    await button(page, "Previous change").click();
    await shows(page.getByRole("complementary").getByRole("listitem"), /bury.*deleted/);
  },
  { entities: 1000, frame: 100 },
);

pageTest("a recording is downloaded, explains a desync, and is opened", async ({ page, call }) => {
  await page.getByRole("tab", { name: "Recordings" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.equal(download.suggestedFilename(), "inspect-0-65.recording");

  await call("world.mutate_resources", { resource: "Wind", path: "x", value: 50, frame: 20 });
  await call("time.step", { frames: 5 });
  await page.getByLabel("Compare recordings").setInputFiles(await download.path());
  await shows(region(page, "Explain a desync"), /First frame21.*Position\.x.*Written bywander.*Wind/);

  await page.getByLabel("Open a recording").setInputFiles(await download.path());
  await shows(page.locator("#frame"), "65");
});

pageTest("it says when the token is wrong, and when the game has gone", async ({ page, url, child }) => {
  const stranger = await browser.newPage();
  await stranger.goto(`${url.origin}/#token=0`);
  await shows(stranger.getByRole("alert"), "does not accept this page's token");
  await stranger.close();

  child.kill();
  await shows(page.locator("#mode"), "Disconnected");
  await shows(page.getByRole("alert"), "The game does not answer");
});

pageTest(
  "it follows the system's theme, and the button overrides that",
  async ({ page }) => {
    const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await ground(), "rgb(21, 23, 28)");
    await button(page, "Light or dark").click();
    assert.equal(await ground(), "rgb(255, 255, 255)");
  },
  { colorScheme: "dark" },
);

test("the example prints its address first, and has the same checksum without the inspector", () => {
  const run = (/** @type {string[]} */ ...flags) =>
    execFileSync(EXAMPLE, ["--frames", "70", "--entities", "500", ...flags], { encoding: "utf8" })
      .trim()
      .split("\n");
  const [address, checksum] = run("--address", "127.0.0.1:0");
  assert.match(address ?? "", /^http:\/\/127\.0\.0\.1:\d+\/#token=[0-9a-f]{32}$/);
  assert.match(checksum ?? "", /^checksum: [0-9a-f]{16}$/);
  assert.deepEqual(run("--no-inspector"), [checksum]);
});
