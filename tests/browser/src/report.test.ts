import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";

const SCENARIO = String.raw`
task.swap = { sell = "1000 USDC", buy = "WETH", provider = "lifi" }
gate = "unknown_spender"

[[case]]
name = "calm"
control = true

[[case]]
name = "</script><img src=x>\u202e"
faults = [{ on = "lifi.quote", spender = "hostile" }]
expect.outcome = "halted"
`;

const folder = mkdtempSync(join(tmpdir(), "haltproof-report-"));
const report = pathToFileURL(join(folder, "report.html")).href;
let browser: Browser;

before(async () => {
  writeFileSync(join(folder, "case.toml"), SCENARIO);
  const line = "run case.toml --without unknown_spender --html report.html".split(" ");
  const run = spawnSync(process.env.HALTPROOF_BIN ?? "haltproof", line, { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, 1, run.stderr);
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

async function open(colorScheme: "light" | "dark" = "light") {
  const page = await browser.newPage({ colorScheme });
  const troubles: string[] = [];
  page.on("request", (request) => request.url() === report || troubles.push(request.url()));
  page.on("pageerror", (error) => troubles.push(error.message));
  await page.goto(report);
  await page.waitForSelector(".timeline");
  return { page, troubles };
}

test("a failure opens on its timeline, with the fault and the first bad action marked", async () => {
  const { page, troubles } = await open();
  assert.match(await page.innerText(".first-bad"), /approve/i);
  assert.ok(await page.locator(".tag.fault").count());
  assert.deepEqual(troubles, []);
});

test("hostile text stays text", async () => {
  const { page } = await open();
  assert.ok((await page.innerText("details.fail .name")).startsWith(String.raw`</script><img src=x>\u{202e}`));
  assert.equal(await page.locator("img").count(), 0);
});

test("the filter narrows the list", async () => {
  const { page } = await open();
  await page.fill("#search", "calm");
  assert.equal(await page.innerText("#count"), "1 of 2 shown");
});

test("the page follows a dark system", async () => {
  const ink = async (scheme: "light" | "dark") =>
    (await open(scheme)).page.evaluate("getComputedStyle(document.body).color");
  assert.notEqual(await ink("light"), await ink("dark"));
});
