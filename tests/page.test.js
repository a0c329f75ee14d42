// The real page, as a visitor uses it, with each view under axe-core. The tests follow one visit, in order.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { SAMPLES } from "../www/src/check/samples.ts";
import { launchChromium, PATIENCE_MS } from "./support/browsers.ts";
import { assertAccessible, check, drop, file, firstVisit, focused, paste, reach, saved, saying, SECRET } from "./support/page.js";
import { shown, textOf, textsOf, until, verdict, visit } from "./support/page.js";
import { bundleParts, ROOT, SITE } from "./support/paths.ts";
import { serveSite } from "./support/server.ts";
import { longText } from "./support/texts.ts";

const [site, browser, scratch] = [await serveSite(), await launchChromium(["--disable-gpu"]), mkdtempSync(join(tmpdir(), "twinlens-"))];
after(() => Promise.all([browser.close(), site.close()]));
after(() => rmSync(scratch, { recursive: true }));

const page = await (await browser.newContext()).newPage();
page.setDefaultTimeout(PATIENCE_MS);
const [requests, sockets, messages, questions] = [[], [], [], []];
page.context().on("request", (request) => requests.push(request));
page.on("websocket", (socket) => sockets.push(socket.url()));
page.on("console", (message) => messages.push({ type: message.type(), text: message.text() }));
page.on("pageerror", (error) => messages.push({ type: "error", text: String(error) }));
page.on("dialog", (dialog) => {
  questions.push(dialog.type());
  void dialog.accept();
});

const SCRIPT = "<script>alert(1)<script>";
const QUESTION = "Describe an experience that changed the way you think about work or health, and explain what others could learn from it.";
const [machine, human] = [SAMPLES.machine.text.split("\n\n"), SAMPLES.human.text.split("\n\n")];
const CLASS = {
  "class/reader-2.txt": machine.slice(0, 2).join("\n\n"),
  "class/reader-10.md": human[0],
  "class/late/reader-3.txt": human[2],
  [`class/${SCRIPT}.txt`]: `${human[1]} <script>alert(1)</script>`,
  "class/reader-4.txt": `${SECRET} ran out of time.`,
};

function write(name, content) {
  mkdirSync(dirname(join(scratch, name)), { recursive: true });
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

const names = () => textsOf(page, "#table tbody th");
const tableIsDone = () => reach(page, '#view-batch:not([hidden]):has(#table[aria-busy="false"]) #chance:not([hidden])');

test("a first visit ends in a verdict and coloured tokens", () => firstVisit(page, site));

test("a later check requests nothing", async () => {
  await saying(page, "#models", /Ready to work offline/);
  const before = requests.length;
  await check(page, `${SECRET} is too short.`);
  assert.match(await textOf(page, "#meaning"), /too short/);
  // The browser itself looks at the icon and the manifest whenever the address changes.
  assert.deepEqual(requests.slice(before).map((request) => request.url()).filter((url) => !/\/(icon[^/]*|manifest\.webmanifest)$/.test(url)), []);
});

test("a sample says who wrote it, and the strip leads to the model's paragraph", async () => {
  await visit(page, "");
  await page.click("#clear");
  await assertAccessible(page);
  for (const kind of ["human", "mixed"]) {
    await visit(page, "");
    await page.click(`[data-sample="${kind}"]`);
    assert.equal(await textOf(page, "#sample-note"), SAMPLES[kind].note);
    await page.keyboard.press("Enter");
    assert.equal(await verdict(page), kind);
    assert.equal(await focused(page), "verdict");
    assert.ok((await textOf(page, "#report-about")).endsWith(SAMPLES[kind].note));
  }
  assert.match(await textOf(page, "#rarity"), /Of texts this long that people wrote/);
  assert.match(await textOf(page, "#result .advice"), /Talk to the writer first.*need not rewrite honest work/);
  await page.click(".strip svg");
  assert.match(await textOf(page, "#passages .current"), /^Looking back.*genuine expertise\.\s*$/s);
  assert.equal(await textOf(page, "#position"), "Passage 1 of 1");
  await assertAccessible(page);
});

test("the page shows the report that the API gives for the same text", async () => {
  const { text } = SAMPLES.mixed;
  const { verdict: kind, explanation, spans } = await page.evaluate(async ({ text, url }) => {
    const detector = await (await import(`${url}twinlens/index.js`)).createDetector({ models: "models/" });
    return detector.check(text).finally(() => detector.dispose());
  }, { text, url: site.url });
  assert.equal(await verdict(page), kind);
  const [headline, meaning, rarity, caution] = await textsOf(page, "#verdict, #meaning, #rarity, #caution");
  assert.deepEqual({ headline, meaning, rarity, caution }, explanation);
  for (const mark of ["machine", "inconclusive", "human"]) {
    const passages = spans.filter((span) => span.verdict === mark).map(({ start, end }) => text.slice(start, end));
    assert.equal((await textsOf(page, `#passages .${mark}`)).join(""), passages.join(""), mark);
  }
});

test("a dropped folder gives a table at the strictest rate, with a bad file as a row and the question skipped", async () => {
  for (const [name, text] of Object.entries(CLASS)) write(name, `${QUESTION}\n\n${text}`);
  write("class/.DS_Store", "\0\0\0\x01Bud1");
  write("class/reader-5.pdf", "%PDF-1.7 and no more");
  await drop(page, join(scratch, "class"));
  await tableIsDone();
  const rows = Object.fromEntries(await page.$$eval("#table tbody tr", (nodes) => nodes.map((row) => [row.cells[0].textContent, row.dataset.state])));
  assert.deepEqual(Object.entries(rows), [
    [`class/${SCRIPT}.txt`, "human"],
    ["class/late/reader-3.txt", "human"],
    ["class/reader-2.txt", "machine"],
    ["class/reader-4.txt", "unjudged"],
    ["class/reader-5.pdf", "unread"],
    ["class/reader-10.md", "human"],
  ]);
  assert.match(await textOf(page, "#table .unread"), /^Not read: it is damaged/);
  assert.equal(await page.inputValue("#batch-fpr"), "0.0005");
  // Four judged texts at 1 in 2,000.
  assert.match(await textOf(page, "#chance"), /up to 0\.2%/);
  assert.match(await textOf(page, "#shared"), /skipped in 5 texts/);
  await assertAccessible(page);
});

test("a row leads to its report, whose evidence leaves the question out too", async () => {
  await page.click("#table th.share button");
  assert.equal((await names())[0], "class/reader-2.txt");
  assert.equal(await page.getAttribute("#table th.share", "aria-sort"), "descending");
  await page.click("#table tbody a");
  assert.equal(await verdict(page), "machine");
  assert.equal(await focused(page), "report-title");
  assert.equal((await textOf(page, "#passages .skipped")).trim(), QUESTION);

  await page.click("#show-tokens");
  await reach(page, '#tokens[aria-busy="false"] .band-0');
  assert.equal((await textOf(page, "#tokens .skipped")).trim(), QUESTION);
  assert.match(await textOf(page, "#skipped"), /shared text1 place/);
  assert.match(await textOf(page, '[data-method="binoculars"]'), /wrongly flagged \d+%/);
  await until(page, '[data-method="roberta"]:has-text("Downloads")');
  await assertAccessible(page);
  await page.click("#show-ranks");
  await assertAccessible(page);
});

test("each score stands against those of people and of machines", async () => {
  for (const method of ["head", "binoculars", "fast-detect-gpt", "perplexity", "log-rank", "gltr"]) {
    const label = await page.$eval(`[data-method="${method}"] .spread`, (plot) => plot.ariaLabel);
    assert.match(label, /human texts have -?[\d.]+ to -?[\d.]+, .* AI texts -?[\d.]+ to/);
  }
});

test("Next follows the table's order, markup stays text, and Back returns to the row", async () => {
  await page.click("#next-text");
  assert.equal(await textOf(page, "#report-title"), `class/${SCRIPT}.txt`);
  await verdict(page);
  assert.match(await textOf(page, "#passages"), /<script>alert\(1\)<\/script>$/);
  assert.equal(await page.$("main script"), null);
  await page.goBack();
  await until(page, "#view-batch:not([hidden])");
  assert.equal(await focused(page), `class/${SCRIPT}.txt`);
});

test("another sensitivity needs the files no more, and the exports name it", async () => {
  rmSync(join(scratch, "class"), { recursive: true });
  await page.selectOption("#batch-fpr", "0.01");
  await reach(page, '#chance:not([hidden]):not(:has-text("0.2%"))');
  assert.match(await textOf(page, "#chance"), /up to 4(\.0)?%/);
  assert.equal((await page.$$("#table .badge")).length, 5);

  const html = await saved(page, '#batch-tools [data-format="html"]');
  assert.equal(html.name, "6 texts - twinlens.html");
  assert.match(html.text, /&lt;script(&gt;|>)alert/);
  assert.doesNotMatch(html.text, /<script>alert/);
  // The page words these figures itself, and the export in Rust.
  const rows = await page.$$eval("#table tbody tr:has(.words)", (rows) => rows.map(({ cells }) => [cells[3].textContent || "–", cells[4].textContent]));
  const exported = Array.from(html.text.matchAll(/<td class="figure">([^<]*)<\/td><td class="figure minor">([^<]*)/g), (match) => match.slice(1));
  assert.deepEqual(rows.map((row) => row.join().toLowerCase()).sort(), exported.map((row) => row.join()).sort());
  assert.match((await saved(page, '#batch-tools [data-format="csv"]')).text, /reader-5\.pdf/);
  assert.match(JSON.stringify(JSON.parse((await saved(page, '#batch-tools [data-format="json"]')).text)), /"fpr":0\.01\b/);
});

test("a late file joins the table", async () => {
  await page.setInputFiles("#more-files", file("=cmd().txt", machine.slice(2).join("\n\n")));
  await reach(page, "#batch-title:has-text('6 texts')");
  await tableIsDone();
  assert.equal(await page.inputValue("#batch-fpr"), "0.01");
  assert.equal((await names())[0], "=cmd().txt");
  assert.match((await saved(page, '#batch-tools [data-format="csv"]')).text, /^"?'=cmd\(\)\.txt/m);
});

test("one file gives the single view, and one bad file its message", async () => {
  await visit(page, "");
  await page.setInputFiles("#files", file(`${SCRIPT}.docx`, "PK\x03\x04 and no more"));
  await until(page, "#error:not([hidden])");
  assert.ok((await textOf(page, "#error")).includes(`${SCRIPT}.docx: `));
  await assertAccessible(page);
  await page.setInputFiles("#files", file("form.csv", "Name,Your story\nreader-1,Hello\n"));
  await saying(page, "#error", /form\.csv: there is no column.*Settings takes the column’s name/);
  await page.setInputFiles("#files", file("reader-7.txt", SAMPLES.machine.text));
  assert.equal(await verdict(page), "machine");
  assert.equal(await page.inputValue("#fpr"), "0.01");
  assert.equal((await saved(page, '#report-tools [data-format="html"]')).name, "reader-7 - twinlens.html");
});

test("a book is shown whole as it is read, and cancelling leaves no verdict", async () => {
  const book = longText(100_000);
  await paste(page, book);
  assert.equal(await shown(page, "#held"), true);
  await page.click("#check");
  await until(page, '#summary[data-provisional="true"]:not([data-verdict=""])');
  await until(page, '#passages[aria-busy="false"]');
  assert.ok((await textOf(page, "#passages")) === book);
  assert.match(await textOf(page, "#amount"), /^[\d,]+ of [\d,]+ tokens/);
  await page.click("#cancel");
  await until(page, "#unchecked:not([hidden])");
  assert.equal(await textOf(page, "#status"), "Cancelled.");
  assert.equal(await shown(page, "#result"), false);
});

test("it fits a narrow screen", async () => {
  await page.setViewportSize({ width: 320, height: 640 });
  await check(page, "W".repeat(200));
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 320);
});

test("it has requested only the site's own files, and no request held the text", async () => {
  // Only workers fetch parts, so seeing them all shows that the watch sees workers.
  const urls = new Set(requests.map((request) => request.url()));
  for (const { name } of bundleParts()) assert.ok(urls.has(`${site.url}models/${name}`), name);
  // The others are the saved files.
  for (const request of requests.filter((request) => !request.url().startsWith("blob:"))) {
    const url = request.url();
    assert.ok(url.startsWith(site.url) && existsSync(join(SITE, url.slice(site.url.length))), url);
    assert.deepEqual([request.method(), request.postData()], ["GET", null], url);
    assert.ok(!JSON.stringify(request.headers()).includes(SECRET), url);
  }
  assert.deepEqual(sockets, []);
});

test("the text is neither stored nor logged", async () => {
  const stored = await page.evaluate(async () => {
    // The app's own files have a test of their own.
    const names = (await caches.keys()).filter((name) => !name.startsWith("twinlens-app-"));
    const keys = await Promise.all(names.map(async (name) => (await caches.open(name)).keys()));
    const others = [localStorage.length, sessionStorage.length, (await indexedDB.databases()).length];
    return { cached: keys.flat().map(({ url }) => url), others, cookie: document.cookie };
  });
  assert.deepEqual([stored.others, stored.cookie], [[0, 0, 0], ""]);
  assert.ok(!(await page.evaluate(() => JSON.stringify([location.href, document.title, history.state]))).includes(SECRET));
  // The parts and their manifest.
  assert.ok(stored.cached.length <= bundleParts().length + 1, stored.cached.join("\n"));
  assert.deepEqual(messages.filter(({ text }) => text.includes(SECRET)), []);
});

test("a device that is not there gives an error, and the next check works", async () => {
  await visit(page, "settings");
  await page.selectOption("#device", "gpu");
  await paste(page, "Hello");
  await page.click("#check");
  await until(page, '#error[data-code="gpu-unavailable"]');
  await visit(page, "settings");
  await page.selectOption("#device", "cpu");
  await check(page, "Hello");
  assert.match(await textOf(page, "#engine"), /DeviceCPU/);
});

test("a saved calibration is loaded, judges open results again, also from another tab, and is dropped after a question", async () => {
  const builtIn = JSON.parse(readFileSync(join(ROOT, "crates/engine/pairs/smollm2-135m/calibration.json"), "utf8"));
  const json = JSON.stringify({ ...builtIn, name: SCRIPT });
  await visit(page, "calibration");
  await page.setInputFiles("#calibration-file", file("newer.json", JSON.stringify({ ...builtIn, format: 99 })));
  await until(page, '#error[data-code="unsupported-version"]:not([hidden])');
  assert.equal(await shown(page, "#save-calibration"), false);
  await page.setInputFiles("#calibration-file", file("resaved.json", Buffer.from(`\ufeff${json}`, "utf16le")));
  await until(page, "#save-calibration:not([hidden])");
  assert.equal(await textOf(page, "#calibration-name"), SCRIPT);
  assert.equal((await saved(page, "#save-calibration")).text, json);
  await assertAccessible(page);

  await visit(page, "");
  await page.click("#earlier a[href='#/report']");
  await reach(page, "#engine:has-text('alert')");
  const tab = await page.context().newPage();
  await tab.goto(`${site.url}icon.svg`);
  await tab.evaluate((json) => localStorage.setItem("twinlens-calibration", JSON.stringify({ format: 1, json })), JSON.stringify({ ...builtIn, name: "Elsewhere" }));
  await tab.close();
  await reach(page, "#engine:has-text('Elsewhere')");
  await visit(page, "calibration");
  await page.click("#drop-calibration");
  assert.deepEqual(questions.splice(0), ["confirm"]);
  assert.equal(await textOf(page, "#calibration-name"), "The built-in calibration");
  assert.equal(await page.evaluate(() => localStorage.getItem("twinlens-calibration")), null);
});

async function reloadWith(records) {
  await page.evaluate((records) => {
    localStorage.clear();
    Object.assign(localStorage, records);
  }, records);
  await page.reload();
}

test("records of format 1 open, and a calibration that the detector refuses is named as the cause", async () => {
  await reloadWith(JSON.parse(readFileSync(join(ROOT, "tests/data/site-records-1.json"), "utf8")));
  assert.deepEqual([await page.inputValue("#device"), await page.inputValue("#column")], ["cpu", "essay"]);
  assert.equal(await textOf(page, "#calibration-name"), "Year 9");
  assert.match(await textOf(page, "#calibration-about"), /120 texts/);
  await visit(page, "");
  await page.setInputFiles("#files", file("one.csv", "id,essay,text\n1,Hello,\n"));
  await saying(page, "#error", /your own calibration cannot be used.*under Calibration/);
});

test("a record that is newer or damaged is refused by name, and is left as it is", async () => {
  const cases = [
    ["twinlens-settings", '{"format":2}', /“Your settings”.* format 2 and this page reads 1/],
    ["twinlens-calibration", '{"format":2}', /“Your calibration”.* format 2 and this page reads 1/],
    ["twinlens-settings", '{"format":1,"device":"abacus","column":""}', /“Your settings”.* damaged/],
    ["twinlens-calibration", "null", /“Your calibration”.* damaged/],
  ];
  for (const [key, stored, message] of cases) {
    await reloadWith({ [key]: stored });
    assert.match(await textOf(page, "#error"), message);
    assert.deepEqual([await textOf(page, "#calibration-name"), await page.inputValue("#device")], ["The built-in calibration", "auto"]);
    assert.equal(await page.evaluate((key) => localStorage.getItem(key), key), stored);
  }
  await visit(page, "settings");
  await until(page, '[data-item="calibration"]');
  await assertAccessible(page);
  await page.click('[data-item="calibration"] button');
  await saying(page, "#storage", /Your calibration: deleted/);
});

test("the timing page gives this device's figures", async () => {
  await page.click("text=Time this device");
  await page.click("#start");
  await reach(page, "#status:text('Done.')");
  assert.match(await textOf(page, "#figures"), /^Ready after[\d.]+ s.*A clear verdict[\d.]+ s.*Ran onCPUwasm-/);
  await assertAccessible(page);
});

test("the other methods' views pass axe-core, and nothing has broken a page's policy", async () => {
  for (const view of ["scores", "watermark", "corpus", "attacks"]) {
    await page.goto(`${site.url}methods.html#${view}`);
    await until(page, `#view-${view}:not([hidden])`);
    await assertAccessible(page);
  }
  assert.deepEqual(messages.filter(({ type }) => type === "error"), []);
});
