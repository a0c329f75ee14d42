// Verdicts across kernels, browsers and devices, on texts of 70 words, many of which lie near a threshold. Every CPU
// gives the same verdicts and scores. A GPU rounds differently, but may move none between `human` and a flag.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { load } from "../support/api.js";
import { launchChromium, launchFirefox, open, SOFTWARE_GPU, WITHOUT_RELAXED_SIMD } from "../support/browsers.ts";
import { BUNDLE, CLI, ROOT } from "../support/paths.ts";
import { serveSite } from "../support/server.ts";
import { ARTICLE } from "../support/texts.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const N_TEXTS = 120;
/** A software GPU is slow. */
const N_GPU_TEXTS = 4;
const N_WORDS = 70;

/** The words of human and machine texts in turn. */
function sources() {
  if (!existsSync(CORPUS)) {
    console.log("There is no ../shared/corpus, so the texts are cut from a model's article and a licence.");
    const both = [readFileSync(join(ROOT, "LICENSE-APACHE"), "utf8"), ARTICLE].map((text) => text.split(/\s+/));
    return Array.from({ length: N_TEXTS }, (_, i) => both[i % 2].slice(2 * i));
  }
  const lines = ["biscope", "detectrl", "l2d"].flatMap((name) =>
    gunzipSync(readFileSync(join(CORPUS, `${name}.jsonl.gz`))).toString().trim().split("\n"),
  );
  const rows = lines.map((line) => JSON.parse(line)).filter(({ split, attack }) => split === "test" && !attack);
  const both = ["human", "machine"].map((label) =>
    rows.filter((row) => row.label === label).map(({ text }) => text.split(" ")).filter((words) => words.length >= N_WORDS),
  );
  return Array.from({ length: N_TEXTS }, (_, i) => both[i % 2][Math.floor((i / N_TEXTS) * both[i % 2].length)]);
}

const texts = sources().map((words) => words.slice(0, N_WORDS).join(" "));
const [site, scratch] = [await serveSite(), mkdtempSync(join(tmpdir(), "twinlens-"))];
after(() => site.close());
after(() => rmSync(scratch, { recursive: true }));
const url = `${site.url}api.html`;

function natively(...options) {
  const file = join(scratch, "texts.jsonl");
  writeFileSync(file, texts.map((text) => JSON.stringify({ text })).join("\n"));
  const words = ["check", file, "--json", "--english-only", "--device", "cpu", "--models", BUNDLE, ...options];
  return execFileSync(CLI, words, { encoding: "utf8" }).trim().split("\n").map((line) => JSON.parse(line));
}

async function inPage(page, device = "cpu", count = N_TEXTS) {
  await load(page, { device });
  return page.evaluate((texts) => window.detector.checkMany(texts, { languages: false }), texts.slice(0, count));
}

async function inChromium(t, initScript, ...options) {
  const browser = await launchChromium(SOFTWARE_GPU);
  t.after(() => browser.close());
  return inPage(await open(browser, url, initScript), ...options);
}

async function inFirefox(t) {
  const browser = await launchFirefox();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  return inPage(page);
}

function compare(t, expected, reports, device) {
  const changed = reports.map(({ verdict }, i) => [expected[i].verdict, verdict]).filter(([before, now]) => before !== now);
  const gap = Math.max(...reports.map(({ score }, i) => Math.abs(score - expected[i].score)));
  const nSame = reports.length - changed.length;
  t.diagnostic(`${nSame} of ${reports.length} agree between ${expected[0].engine.kernel} and ${reports[0].engine.kernel}`);
  t.diagnostic(`scores differ by up to ${gap.toPrecision(2)}; ${changed.map((pair) => pair.join(" to ")).join(", ")}`);
  assert.deepEqual(changed.filter((pair) => pair.includes("human") && !pair.includes("inconclusive")), []);
  if (device === "cpu") assert.ok(changed.length === 0 && gap < 1e-4);
}

const expected = natively();

const PLATFORMS = {
  "the portable kernel": ["cpu", () => natively("--kernel", "portable")],
  "Chromium": ["cpu", (t) => inChromium(t)],
  "Chromium without relaxed SIMD": ["cpu", (t) => inChromium(t, WITHOUT_RELAXED_SIMD)],
  "Firefox": ["cpu", inFirefox],
  "WebGPU": ["gpu", (t) => inChromium(t, undefined, "gpu", N_GPU_TEXTS)],
};
for (const [name, [device, check]] of Object.entries(PLATFORMS)) {
  test(`${name} agrees with this CPU's own kernel`, async (t) => {
    const reports = await check(t);
    assert.ok(reports.every(({ engine }) => engine.device === device));
    compare(t, expected, reports, device);
  });
}
