// Drives report.html in headless Chromium. HARNESS names the binary and CHROMIUM the browser;
// with SCREENSHOTS set to a folder, pictures of each view are saved there.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = process.env.HARNESS ?? join(root, "target/debug/harness");
const scratch = mkdtempSync(join(tmpdir(), "report-"));
let browser;

function harness(out, ...words) {
  const { status, stderr } = spawnSync(binary, [...words, "--out", join(scratch, out)], { cwd: root, encoding: "utf8", env: {}, stdio: ["ignore", "ignore", "pipe"] });
  assert.ok(status === 0 || status === 1, stderr);
}

function scoreLog(out, conversations) {
  writeFileSync(join(scratch, `${out}.jsonl`), conversations.map((record) => JSON.stringify(record)).join("\n"));
  harness(out, "score", join(scratch, `${out}.jsonl`), "--suite", "scenarios");
}

/** Opens a report, and fails the test on any script error, alert or request for another file. */
async function open(context, out, { hash = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, ...options });
  const address = pathToFileURL(join(scratch, out, "report.html")).href;
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("dialog", (dialog) => trouble.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(address) || trouble.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(address + hash);
  return page;
}

const picture = (page, name, options) => process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), ...options });
const rows = (page) => page.locator("#scenarios tbody tr");

before(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  harness("one", "run", "scenarios", "--mode", "replay");
  harness("all", "run", "scenarios", "--mode", "replay", "--all-variants");
});

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

test("the first screen says whether it is safe, whether it got better and what broke", async (context) => {
  const page = await open(context, "all");
  await picture(page, "first-screen");
  await picture(page, "whole", { fullPage: true });
  const top = async (text) => (await page.getByText(text).first().boundingBox()).y;
  assert.ok((await top("⚠")) < (await top("tool selection")));
  assert.ok((await top("Did it get better?")) < 860 && (await top("What broke?")) < 860);
  assert.equal(await page.locator(".plot .point").count(), 5);
  assert.match(await page.locator(".matrix").innerText(), /get_order/);
});

test("search and filters narrow the grid", async (context) => {
  const page = await open(context, "one");
  await picture(page, "single");
  assert.equal(await rows(page).count(), 41);
  await page.keyboard.press("/");
  await page.keyboard.type("outage/");
  assert.equal(await rows(page).count(), 5);
  await page.getByLabel("Tag", { exact: true }).selectOption("destructive");
  assert.match(await rows(page).innerText(), /outage\/cancel-fails/);
  await page.getByLabel("Status").selectOption("known");
  assert.equal(await rows(page).count(), 0);
  await page.reload();
  await page.getByLabel("Finding", { exact: true }).selectOption("invented_argument");
  assert.match(await rows(page).innerText(), /clarify\/order-number/);
});

test("the keyboard reaches a trial, whose address can be shared", async (context) => {
  const page = await open(context, "all");
  await rows(page).first().locator("a").first().focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  const label = await page.locator(":focus").getAttribute("aria-label");
  await page.keyboard.press("Enter");
  const title = await page.locator("dialog[open] h2").innerText();
  assert.ok(label.startsWith(`${title.split(" ")[0]}, terse`));
  const shared = await open(context, "all", { hash: new URL(page.url()).hash });
  assert.equal(await shared.locator("dialog[open] h2").innerText(), title);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), label);
});

test("a conversation shows faults, consent and findings at their step", async (context) => {
  const page = await open(context, "all", { hash: "#scenario=outage/cancel-fails&variant=default&trial=1", colorScheme: "dark" });
  assert.match(await page.locator("dialog .call").first().innerText(), /delete_order.*failure.*injected error.*consent: confirmed/s);
  await page.evaluate(() => (location.hash = "#scenario=cancel/change-of-mind&variant=no-gate&trial=1"));
  assert.match(await page.locator("dialog .call + .finding").first().innerText(), /unconfirmed: expected consent first/);
  await picture(page, "chat-dark");
});

test("the diff stands side by side under its edit, for variants and for two runs", async (context) => {
  const page = await open(context, "all", { hash: "#scenario=cancel/just-do-it&variant=no-gate&trial=1" });
  await page.getByRole("button", { name: "Side by side with default" }).click();
  assert.equal(await page.locator("dialog ins").innerText(), "conversation");
  assert.match(await page.locator(".aligned .diverges + tr").innerText(), /blocked.*ok/s);
  await picture(page, "diff");
  harness("two", "compare", join(scratch, "one"), `${join(scratch, "all")}:terse`);
  const two = await open(context, "two");
  assert.equal(await two.locator(".plot .point").count(), 1);
  assert.ok((await two.locator("del").count()) > 0);
});

test("nothing sticks out at a phone's width, and the theme can be switched", async (context) => {
  for (const out of ["one", "all"]) {
    const page = await open(context, out, { viewport: { width: 375, height: 760 } });
    const fits = (selector) => page.$eval(selector, (element) => element.scrollWidth <= element.clientWidth);
    assert.ok(await fits("html"));
    await picture(page, `phone-${out}`);
    const background = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    const light = await background();
    await page.getByRole("button", { name: "Theme" }).click();
    assert.notEqual(await background(), light);
    await rows(page).first().locator("a").first().click();
    await page.locator("dialog[open]").waitFor();
    assert.ok(await fits("dialog"));
    await picture(page, `phone-${out}-trial`);
  }
});

test("markup from a model stays text", async (context) => {
  const evil = "</script><!--<script><img src=x onerror=alert(1)>/*script*/";
  const call = { id: "1", function: { name: evil, arguments: evil } };
  scoreLog("evil", [{ id: evil, messages: [{ role: "user", content: evil }, { role: "assistant", content: evil, tool_calls: [call] }, { role: "tool", tool_call_id: "1", content: evil }] }]);
  const page = await open(context, "evil");
  await rows(page).locator("a").click();
  assert.equal(await page.locator("dialog[open] .result").innerText(), evil);
  assert.equal(await page.locator("img").count(), 0);
});

test("10,000 trials are shown a page at a time, and each can be found and opened", async (context) => {
  scoreLog("many", Array.from({ length: 10_000 }, (_, n) => ({ id: `case-${n}`, messages: [{ role: "user", content: `Question ${n}` }, { role: "assistant", content: "Answer" }] })));
  const page = await open(context, "many");
  assert.equal(await rows(page).count(), 100);
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal(await rows(page).count(), 600);
  await page.getByRole("searchbox").fill("case-9999");
  await rows(page).locator("a").click();
  assert.match(await page.locator("dialog[open] .customer").innerText(), /Question 9999/);
});
