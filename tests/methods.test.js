// The other methods through the API and on their page, with the real models.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { assertClassifies, load } from "./support/api.js";
import { launchChromium, open } from "./support/browsers.ts";
import { BUNDLE, CLI, ROOT } from "./support/paths.ts";
import { serveSite } from "./support/server.ts";

const data = (name) => JSON.parse(readFileSync(join(ROOT, "tests/data", name), "utf8"));
const [ESSAY, SHORT] = data("roberta.json").texts;
const SENTENCES = ESSAY.text.split(". ").slice(0, 2).join(". ") + ".";

const site = await serveSite();
const browser = await launchChromium();
after(() => Promise.all([browser.close(), site.close()]));

const fetched = (pattern) => site.requests.filter(({ path }) => pattern.test(path)).map(({ path }) => path);

function cli(words, input) {
  const output = execFileSync(CLI, [...words.split(" "), "--json"], { input, env: { ...process.env, TWINLENS_MODELS: BUNDLE }, stdio: "pipe" });
  const { id: _, ...result } = JSON.parse(output);
  return result;
}

/** Calls a method of `window.methods`, which it makes the first time. */
function call(page, name, ...values) {
  return page.evaluate(
    ([name, values]) => (window.methods ??= window.twinlens.createMethods({ models: "models/", device: "cpu", threads: 2 }))[name](...values),
    [name, values],
  );
}

/** A hundred documents a year. In 2024, 30 of them are in a machine's style. */
const CORPUS = ["date,text"]
  .concat(Array.from({ length: 400 }, (_, i) => `${2021 + Math.floor(i / 100)},It is <b>so</b> ${i >= 370 ? "ensuring crucial insights" : "because people said so"}.`))
  .join("\r\n");

describe("the API", async () => {
  const page = await open(browser, `${site.url}api.html`);

  test("a check loads nothing of the other methods", async () => {
    await load(page);
    await page.evaluate((text) => window.detector.check(text), ESSAY.text);
    assert.deepEqual(fetched(/methods|roberta|t5-base/), []);
  });

  test("style and watermark detection are the CLI's, and need no weights", async () => {
    await page.evaluate(() => window.detector.loadAll());
    site.requests.length = 0;
    assert.deepEqual(await call(page, "style", ESSAY.text), cli("style", ESSAY.text));
    const detection = await call(page, "detectWatermark", ESSAY.text, { keys: ["9007199254740993"], tokens: true });
    assert.deepEqual(detection, cli("watermark detect --key 9007199254740993 --tokens", ESSAY.text));
    assert.equal((await call(page, "status", "roberta-base")).cached, false);
    assert.deepEqual(fetched(/\.bin$/), []);
  });

  test("the classifier and the dimension match float32", async () => {
    const [classified, measured] = await page.evaluate(
      (text) => Promise.all(["roberta", "phd"].map((method) => window.detector.score(text, method))),
      ESSAY.text,
    );
    assertClassifies(classified, ESSAY);
    assert.ok(Math.abs(measured.value - ESSAY.phd.mean) <= 3 * ESSAY.phd.sd, `${measured.value}`);
    assert.ok(measured.points.length >= 6 && measured.spread > 0 && !measured.reliable);
    assert.deepEqual(fetched(/xlm/), []);
  });

  test("DetectGPT is seeded, can be cancelled, and works again", async () => {
    const { code, first, second, short } = await page.evaluate(async (text) => {
      const score = (options, given = text) => window.detector.score(given, "detect-gpt", { perturbations: 4, ...options });
      const controller = new AbortController();
      const code = await window.codeOf(score({ perturbations: 1000, signal: controller.signal, onProgress: () => controller.abort() }));
      return { code, first: await score({}), second: await score({}), short: await score({}, "Too short.") };
    }, SENTENCES);
    assert.equal(code, "aborted");
    assert.deepEqual(first, second);
    assert.equal(first.perturbed.length + first.failed, 4);
    assert.ok(first.value > 0, `${first.value}`);
    assert.deepEqual([short.value, short.reason], [null, "too-short"]);
  });

  test("a generated watermark streams, and only its key finds it", async () => {
    const { pieces, result } = await page.evaluate(async () => {
      const pieces = [];
      const options = { keys: [7], delta: 5, minTokens: 50, maxTokens: 50, onText: (piece) => pieces.push(piece) };
      return { pieces, result: await window.detector.methods.generate("Tell a story about a fox.", options) };
    });
    assert.ok(pieces.length > 20 && pieces.join("") === result.text);
    assert.equal((await call(page, "detectWatermark", result.text, { keys: [7] })).watermarked, true);
    assert.equal((await call(page, "detectWatermark", result.text, { keys: [8] })).watermarked, false);
  });

  test("look-alikes move Binoculars and leave the verdict", async () => {
    const [before, disguised] = await page.evaluate(
      (text) => window.detector.attack(text, { attack: "look-alikes", detectors: ["verdict", "binoculars"] }),
      ESSAY.text,
    );
    assert.notEqual(disguised.text, before.text);
    assert.deepEqual([before.findings[0].verdict, disguised.findings[0].verdict], ["machine", "machine"]);
    assert.ok(disguised.findings[1].value > before.findings[1].value);
  });

  test("a call goes on working after the detector has refused what an attack asked of it", async () => {
    const codes = await page.evaluate(async () => {
      const attack = (fpr) => window.codeOf(window.detector.attack("Hi.", { attack: "spacing", detectors: ["verdict"], fpr }));
      return [await attack(2), await attack(0.05)];
    });
    assert.deepEqual(codes, ["invalid-argument", "no error"]);
  });

  test("another language gets the CLI's verdict at the rate that its report names", async () => {
    const text = data("languages.json").ru;
    const check = (fpr) => page.evaluate(([text, fpr]) => window.detector.checkMany(["Hi.", text], { fpr }), [text, fpr]);
    const [, strict] = await check(0.001);
    assert.deepEqual([strict.reason, fetched(/xlm/)], ["language", []]);
    site.fault = (request, response, next) => (request.path.includes("xlm") ? response.sendStatus(404) : next());
    assert.deepEqual((await check(0.05)).map(({ reason }) => reason), ["too-short", "language"]);
    site.fault = undefined;
    const [english, judged] = await check(strict.smallestFpr);
    const expected = cli(`check --device cpu --fpr ${strict.smallestFpr}`, text);
    assert.deepEqual([english.reason, judged.verdict, judged.language], ["too-short", expected.verdict, expected.language]);
    assert.notEqual(judged.reason, "language");
  });

  test("a corpus gives the CLI's figures", async () => {
    const { html, ...trends } = await page.evaluate((csv) => window.methods.corpus([new File([csv], "a.csv")]), CORPUS);
    assert.equal(trends.summary, cli(`corpus - --out ${join(ROOT, "target/tmp/corpus.html")}`, CORPUS).summary);
    const { warnings } = await page.evaluate((csv) => window.methods.corpus([new File(["a,b\n1,2"], "bad.csv"), new File([csv], "a.csv")]), CORPUS);
    assert.match(warnings.at(-1), /^bad\.csv/);
    assert.ok(html.includes("<svg") && !html.includes("<b>so"));
  });

  test("bad arguments, a bundle without the model, and disposing each have their code", async () => {
    const codes = await page.evaluate(async (text) => {
      const { methods, detector, codeOf, twinlens } = window;
      const elsewhere = twinlens.createMethods({ models: "nowhere/" });
      await twinlens.clearModels();
      const calls = [
        methods.style(7),
        methods.score(text, "binoculars"),
        methods.status("gpt-9"),
        methods.detectWatermark(text, { gamma: 2 }),
        methods.detectWatermark(text, { tokenizer: "{}" }),
        methods.generate(" "),
        methods.corpus("a.csv"),
        detector.score(text, "phd", { tokens: true }),
        detector.attack(text, { rounds: 0 }),
        methods.style("x".repeat(4_000_001)),
        elsewhere.score(text, "roberta"),
      ];
      const codes = await Promise.all(calls.map(codeOf));
      const underWay = codeOf(detector.score(text, "detect-gpt"));
      await Promise.all([detector.dispose(), methods.dispose(), elsewhere.dispose()]);
      return [...codes, await underWay, await codeOf(methods.style(text))];
    }, SENTENCES);
    assert.deepEqual(codes, [...Array(9).fill("invalid-argument"), "text-too-long", "download-failed", "disposed", "disposed"]);
    await page.close();
  });
});

describe("the page", async () => {
  const page = await browser.newPage();
  const [requests, errors] = [[], []];
  page.context().on("request", (request) => requests.push(request));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(String(error)));
  const until = (selector) => page.waitForSelector(selector, { timeout: 300_000 });
  const MARKUP = '<img src="x" onerror="alert(1)">';

  test("it says what a method downloads, and shows the error rate beside the score", async () => {
    await page.goto(`${site.url}methods.html`);
    await until("#roberta .cost:has-text('MB')");
    assert.ok(!requests.some((request) => request.url().endsWith(".bin")));
    await page.fill("#text", ESSAY.text);
    await page.click("#phd button");
    await until("#phd svg circle");
    assert.match(await page.textContent("#phd .outcome"), /dimensions.*wrongly flagged \d+%.*unreliable/);
    await page.click("#style button");
    await until("#style .outcome:has-text('crucial')");
    await page.fill("#text", "Another text.");
    assert.equal(await page.textContent("#phd .outcome"), "");
    // The sample would replace the reader's text, with nothing to undo.
    assert.equal(await page.isVisible("#scores-sample"), false);
    await page.click("#clear");
    await page.click("#scores-sample");
    assert.match(await page.inputValue("#text"), /^Remote work/);
  });

  test("z follows an edit, and markup stays text", async () => {
    await page.click("a[href='#watermark']");
    await page.fill("#marked", ESSAY.text);
    await until("#colours .green");
    const z = await page.textContent("#z");
    assert.match(await page.textContent("#detection"), /No watermark found.*clears nothing.*wrongly flagged/s);
    await page.fill("#marked", `${MARKUP} ${SHORT.text}`);
    await until("#colours:has-text('onerror') .red");
    assert.notEqual(await page.textContent("#z"), z);
    assert.equal(await page.$("#colours img"), null);
    await page.fill("#keys", "secret");
    await until("#error:has-text('whole number')");
  });

  test("a corpus gets its report", async () => {
    await page.click("a[href='#corpus']");
    await page.setInputFiles("#documents", { name: `${MARKUP}.csv`, mimeType: "text/csv", buffer: Buffer.from(CORPUS) });
    await page.click("#corpus-form button");
    await until("#report");
    assert.match(await page.getAttribute("#report", "srcdoc"), /at least 29\.7%/);
  });

  test("the check asks before it fetches the encoder for another language", async () => {
    await page.goto(site.url);
    await page.fill("#text", data("languages.json").ru);
    await page.click("#check");
    await until("#offer:has-text('downloads 290 MB')");
    assert.ok(!requests.some((request) => request.url().includes("xlm")));
  });

  test("it has requested only the site's own files, and broken no policy", () => {
    for (const request of requests) assert.ok(request.url().startsWith(site.url) && request.method() === "GET", request.url());
    assert.deepEqual(errors, []);
  });
});
