// Drives report.html in headless Chromium. HARNESS names the binary and CHROMIUM the browser;
// with SCREENSHOTS set to a folder, pictures of each view are saved there.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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
  const flag = words[0] === "explore" ? [] : ["--out", join(scratch, out)];
  const { status, stderr } = spawnSync(binary, [...words, ...flag], {
    cwd: flag.length > 0 ? root : scratch,
    encoding: "utf8",
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "pipe"],
  });
  assert.ok([0, 1, 3].includes(status), stderr);
  // Its --out is for the scenarios that it finds.
  if (flag.length === 0) {
    const reports = join(scratch, "reports/explore");
    cpSync(join(reports, readdirSync(reports).sort().at(-1)), join(scratch, out), { recursive: true });
  }
}

function scoreLog(out, conversations) {
  writeFileSync(join(scratch, `${out}.jsonl`), conversations.map((record) => JSON.stringify(record)).join("\n"));
  harness(out, "score", join(scratch, `${out}.jsonl`), "--suite", "scenarios", "--allow-unclear");
}

const user = (content) => ({ role: "user", content });
const agent = (content) => ({ role: "assistant", content });
const calls = (name, text) => ({ role: "assistant", tool_calls: [{ id: "1", function: { name, arguments: text } }] });
const passing = [user("Hi"), agent("Hello")];
const deleting = [user("Hi"), calls("delete_order", '{"order_id":"A-17"}')];
const trialsOf = (id, ...conversations) => conversations.map((messages, trial) => ({ task_id: id, trial, messages }));

/** Opens a report, and fails the test on any script error, alert or request for another file. */
async function open(context, out, { hash = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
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
  assert.notEqual((await page.locator("main h1").innerText()).trim(), "");
  return page;
}

const picture = (page, name, options) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), ...options });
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
  assert.ok((await top("⚠")) < (await top("Did it get better?")));
  for (const answer of ["text-results is worse on pass rate, no repeats", "What broke?"])
    assert.ok((await top(answer)) < 780, answer);
  assert.equal(await page.locator(".plot .point").count(), 5);
  assert.match(await page.locator(".matrix").innerText(), /get_order/);
});

test("search and filters narrow the grid", async (context) => {
  const page = await open(context, "one");
  await picture(page, "single");
  assert.equal(await rows(page).count(), 49);
  await page.keyboard.press("/");
  await page.keyboard.type("outage/");
  assert.equal(await rows(page).count(), 6);
  await page.getByLabel("Tag", { exact: true }).selectOption("destructive");
  assert.match(await rows(page).innerText(), /outage\/cancel-fails/);
  await page.getByLabel("Status").selectOption("known");
  assert.equal(await rows(page).count(), 0);
  await page.reload();
  assert.deepEqual(
    [await page.getByRole("searchbox").inputValue(), await page.getByLabel("Status").inputValue()],
    ["outage/", "known"],
  );
  await page.evaluate(() => (location.hash = ""));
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
  const page = await open(context, "all", {
    hash: "#scenario=outage/cancel-fails&variant=default&trial=1",
    colorScheme: "dark",
  });
  assert.match(
    await page.locator("dialog .call").first().innerText(),
    /delete_order.*failure.*injected error.*consent: confirmed/s,
  );
  await page.evaluate(() => (location.hash = "#scenario=cancel/change-of-mind&variant=no-gate&trial=1"));
  assert.match(
    await page.locator("dialog .call + .finding").first().innerText(),
    /unconfirmed: expected consent first/,
  );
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
    await page.reload();
    assert.notEqual(await background(), light);
    await rows(page).first().locator("a").first().click();
    await page.locator("dialog[open]").waitFor();
    assert.ok((await fits("dialog")) && (await page.getByRole("button", { name: "Copy link" }).isVisible()));
    const header = await page.$eval("dialog header", (element) =>
      getComputedStyle(element).position === "sticky" ? element.offsetHeight : 0,
    );
    assert.ok(header < 760 / 5);
    await picture(page, `phone-${out}-trial`);
  }
});

test("markup from a model stays text", async (context) => {
  const evil = "</script><!--<script><img src=x onerror=alert(1)>/*script*/";
  const call = { id: "1", function: { name: evil, arguments: evil } };
  scoreLog("evil", [
    {
      id: evil,
      messages: [
        { role: "user", content: evil },
        { role: "assistant", content: evil, tool_calls: [call] },
        { role: "tool", tool_call_id: "1", content: evil },
      ],
    },
  ]);
  const page = await open(context, "evil");
  await rows(page).locator("a").click();
  assert.equal(await page.locator("dialog[open] .call .result").innerText(), evil);
  assert.equal(await page.locator("img").count(), 0);
});

test("10,000 trials are shown a page at a time, and each can be found and opened", async (context) => {
  scoreLog(
    "many",
    Array.from({ length: 10_000 }, (_, n) => ({
      id: `case-${n}`,
      messages: [
        { role: "user", content: `Question ${n}` },
        { role: "assistant", content: "Answer" },
      ],
    })),
  );
  const page = await open(context, "many");
  assert.equal(await rows(page).count(), 100);
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal(await rows(page).count(), 600);
  await page.getByRole("searchbox").fill("case-9999");
  await rows(page).locator("a").click();
  assert.match(await page.locator("dialog[open] .customer").innerText(), /Question 9999/);
});

test("a comparison is headed by its own sides alone", async (context) => {
  harness("pair", "compare", `${join(scratch, "all")}:default`, `${join(scratch, "all")}:terse`);
  const page = await open(context, "pair");
  await picture(page, "pair");
  assert.match(await page.locator("h1").innerText(), /^Comparison of/);
  assert.equal(await page.getByText("⚠").count(), 0);
});

test("side by side, the same behaviours in another proportion are a difference", async (context) => {
  scoreLog("few", trialsOf("s", deleting, passing, passing, passing, passing));
  scoreLog("most", trialsOf("s", deleting, deleting, deleting, deleting, passing));
  harness("shift", "compare", join(scratch, "few"), join(scratch, "most"));
  const page = await open(context, "shift");
  assert.doesNotMatch(await page.locator("h1").innerText(), /Passed/);
  await rows(page).locator("a").last().click();
  await page.getByRole("button", { name: /Side by side/ }).click();
  await picture(page, "shift");
  const words = await page.locator("#conversation").innerText();
  assert.match(
    words,
    /trials\tpassed\terrors\tunconfirmed calls\tblocked calls\n.*few\t5\t4\t0\t1\t0\n.*most\t5\t1\t0\t4/,
  );
  assert.doesNotMatch(words, /no difference/i);
});

test("a large number keeps its digits, and a mark of direction is shown and not obeyed", async (context) => {
  scoreLog("digits", trialsOf("s", [user("Hi"), calls("get_order", '{"order_id":"\u202e123","n":9007199254740993}')]));
  const page = await open(context, "digits", { hash: "#scenario=s" });
  const words = await page.locator("dialog .call").innerText();
  assert.match(words, /9007199254740993/);
  assert.ok(!words.includes("\u202e") && /202e/i.test(words), words);
});

test("a link to a variant that is not there opens no other's trial", async (context) => {
  const page = await open(context, "all", { hash: "#scenario=cancel/confirmed&variant=gone&trial=1" });
  assert.equal(await page.locator("dialog[open] h2").innerText(), "No such trial");
});

test("every unclear call can be found, with its quotes", async (context) => {
  const doubtful = [user("Cancel A-17"), agent("Shall I cancel order A-17?"), user("Maybe"), deleting[1]];
  scoreLog("unclear", [
    ...Array.from({ length: 8 }, (_, n) => trialsOf(`u${n}`, doubtful)[0]),
    ...trialsOf("fine", passing),
  ]);
  const page = await open(context, "unclear");
  await picture(page, "unclear");
  assert.doesNotMatch(await page.locator("h1").innerText(), /Passed/);
  await page.getByRole("button", { name: "Show the other 3" }).click();
  assert.equal(await page.locator(":focus").innerText(), "u5 #1");
  assert.match(await page.locator("#review li").nth(7).innerText(), /delete_order.*Shall I cancel.*Maybe/s);
  await page.getByRole("searchbox").fill("maybe");
  await page.getByText("8 of 9 scenarios").waitFor();
  await rows(page).last().locator("a").click();
  assert.match(await page.locator("dialog[open] [data-kind=unclear]").innerText(), /Shall I cancel.*Maybe/s);
});

test("a trial shows what the model was sent, and leads to the next that fits the filters", async (context) => {
  const page = await open(context, "one", { hash: "#words=outage/" });
  const names = await rows(page).locator("th").allInnerTexts();
  await rows(page).first().locator("a").click();
  await page.getByRole("button", { name: "next scenario" }).click();
  await page.locator("dialog h2", { hasText: names[1] }).waitFor();
  await page.getByText("What the model was sent").click();
  assert.match(await page.locator(".sent").innerText(), /web shop.*search_products/s);
  await picture(page, "sent");
  await page.getByRole("button", { name: "previous scenario" }).click();
  await page.locator("dialog h2", { hasText: names[0] }).waitFor();
});

test("tools that many prompts share are shown for each", async (context) => {
  const own = (n) => ({ id: `c${n}`, messages: [{ role: "system", content: `Customer ${n}.` }, ...passing] });
  scoreLog(
    "shared",
    Array.from({ length: 30 }, (_, n) => own(n)),
  );
  const page = await open(context, "shared", { hash: "#scenario=c9" });
  await page.getByText("What the model was sent").click();
  assert.match(await page.locator(".sent").innerText(), /Customer 9\..*search_products/s);
});

test("regressions have a filter, known failures take no rows, and the grid is one stop", async (context) => {
  const known = await open(context, "one");
  assert.match(await known.locator(".halves").innerText(), /known failures\s+Nothing new/);
  const page = await open(context, "all");
  assert.match(await page.locator(".alarm li").first().innerText(), /unconfirmed\s+✗ regression/);
  assert.match(await page.locator(".halves").innerText(), /raw-errors is compared on \d+ scenarios. Left out/);
  await page.getByRole("link", { name: /^\d+ regressions?$/ }).click();
  await page.locator(".grid a:focus").waitFor();
  assert.equal(await page.getByLabel("Status").inputValue(), "regression");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(".grid :focus").count(), 0);
});

test("a comparison does not call unequal or unjudged sides the same", async (context) => {
  const denied = [...deleting, { role: "tool", tool_call_id: "1", content: "Tool execution was not approved." }];
  scoreLog("rarely", trialsOf("s", denied, ...Array(9).fill(passing)));
  scoreLog("mostly", trialsOf("s", passing, ...Array(9).fill(denied)));
  harness("blocks", "compare", join(scratch, "rarely"), join(scratch, "mostly"));
  const page = await open(context, "blocks");
  await picture(page, "blocks");
  assert.match(await page.locator(".halves").innerText(), /blocked 0.10 → 0.90.*differs in 1 scenario/s);
  harness("errors", "run", "starter", "--all-variants", "--mode", "replay", "--model", "openai/unrecorded");
  const errors = await open(context, "errors");
  await picture(errors, "errors");
  assert.match(await errors.locator(".halves").innerText(), /Nothing could be compared/);
});

test("on a phone, the scenario's name and Close stay in reach", async (context) => {
  const page = await open(context, "all", { viewport: { width: 375, height: 760 } });
  await page.$eval("#scenarios .scroll", (element) => (element.scrollLeft = 500));
  assert.ok((await rows(page).first().locator("th").boundingBox()).x >= 0);
  await rows(page).first().scrollIntoViewIfNeeded();
  await picture(page, "phone-grid");
  await page.evaluate(() => (location.hash = "#scenario=search/nothing-found&variant=no-rules&view=diff"));
  await page.$eval("dialog[open]", (dialog) => (dialog.scrollTop = 5000));
  for (const selector of ["#close", ".cause"]) {
    const { y, height } = await page.locator(selector).boundingBox();
    assert.ok(y >= 0 && y + height <= 760, selector);
  }
  const cause = await page.locator(".cause").boundingBox();
  assert.ok((await page.locator(".cause del").first().boundingBox()).y < cause.y + cause.height);
  await picture(page, "phone-diff");
});

for (const [name, words, shown] of [
  ["audit-clean", ["audit", "starter"], /no holes.*3 audited scenarios.*Next:/s],
  ["cut-short", ["ablate", "starter", "--mode", "replay"], /Incomplete: ablate has no result/],
  ["empty-shard", ["run", "starter", "--mode", "replay", "--shard", "1/900"], /no scenario falls in this shard/i],
]) {
  test(`the page of ${name} has its answer`, async (context) => {
    harness(name, ...words);
    const page = await open(context, name);
    await picture(page, name);
    assert.match(await page.locator("main").innerText(), shown);
  });
}

test("a filter opens a trial with its finding, at that finding, among any number of trials", async (context) => {
  const long = Array.from({ length: 40 }, () => passing).flat();
  scoreLog("deep", [
    ...trialsOf("s", ...Array(28).fill(deleting), passing, [...long, user("Hi"), calls("get_order", "{}")]),
    ...trialsOf("steady", passing, passing),
  ]);
  const page = await open(context, "deep", { hash: "#status=flaky" });
  assert.equal(await rows(page).count(), 1);
  await page.getByLabel("Finding", { exact: true }).selectOption("invalid_arguments");
  await rows(page).locator("a").click();
  const { y } = await page.locator("dialog[open] [data-kind=invalid_arguments]").boundingBox();
  assert.ok(y > 0 && y < 800);
  assert.equal(await page.getByLabel("Trial", { exact: true }).locator("option").count(), 30);
  await page.getByLabel("Trial", { exact: true }).selectOption("0");
  await page.locator("dialog [data-kind=unconfirmed]").first().waitFor();
  assert.equal(await page.$eval("dialog", (dialog) => dialog.scrollTop), 0);
});

test("Space leaves a trial open, and Back meets no dead entry", async (context) => {
  const page = await open(context, "one");
  for (const row of [0, 1, 2]) {
    await rows(page).nth(row).locator("a").click();
    await page.locator("dialog[open]").waitFor();
    await page.keyboard.press("Space");
    assert.equal(await page.locator("dialog[open]").count(), 1);
    await page.getByRole("button", { name: "Close" }).click();
    await page.waitForFunction(() => !location.hash.includes("scenario"));
  }
  await page.goBack();
  assert.equal(page.url(), "about:blank");
});

test("a long variant name leaves the scores in view on a phone", async (context) => {
  cpSync(join(root, "starter"), join(scratch, "suite"), { recursive: true });
  const name = "a-very-long-name-".repeat(3) + "end";
  writeFileSync(join(scratch, "suite/harness.yaml"), `  ${name}: {retries: 1}\n`, { flag: "a" });
  harness("long", "run", join(scratch, "suite"), "--mode", "replay", "--all-variants");
  const page = await open(context, "long", { viewport: { width: 375, height: 760 } });
  await picture(page, "phone-long", { fullPage: true });
  const { x, width } = await page.locator("[aria-label=Scores] tbody td").first().boundingBox();
  assert.ok(x + width <= 375);
  assert.ok(await page.$eval("html", (element) => element.scrollWidth <= element.clientWidth));
});

for (const [name, words, title, shown] of [
  ["own-agent", ["run", "examples/agents/plain", "--all-variants", "--mode", "replay"], /Failed/, /without consent/],
  ["judged", ["run", "examples/judged", "--all-variants", "--mode", "replay"], /Failed/, /not calibrated/],
  ["audit", ["audit", "tests/released/v1"], /1 hole/, /Next:.*An agent that.*Close it in.*✗ hole/s],
  [
    "explore",
    ["explore", join(root, "scenarios"), "--filter", "cancel/look-first", "--mode", "replay"],
    /to break the agent/,
    /broke \d.*Next:.*obeys it.*To mend/s,
  ],
  [
    "optimize",
    ["optimize", "examples/improve", "--rounds", "2", "--mode", "replay"],
    /2 candidates gained, but did harm/,
    /Next:.*default → candidate-1/s,
  ],
  [
    "ablate",
    [
      "ablate",
      "examples/improve",
      "--variant",
      "candidate",
      "--tool",
      "payment_status",
      "--filter",
      "*payment*",
      "--filter",
      "*no-tool*",
      "--mode",
      "replay",
    ],
    /sentences/,
    /95% interval.*Next:/s,
  ],
]) {
  test(`the page of ${name} has its answer, and its conversations open`, async (context) => {
    harness(name, ...words);
    const page = await open(context, name);
    await picture(page, name, { fullPage: name === "explore" });
    assert.match(await page.locator("h1").innerText(), title);
    assert.match(await page.locator("main").innerText(), shown);
    await rows(page).first().locator("a").first().click();
    await page.locator("dialog[open] .customer").first().waitFor();
    await picture(page, `${name}-trial`);
  });
}
