// Every backend in a browser gives the reference's token ids and Binoculars scores. The slower ones read one text
// here, and all of them in long/fidelity.test.js.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { assertAllMatch, load, loadError, score } from "./support/api.js";
import {
  launchChromium,
  launchFirefox,
  open,
  SOFTWARE_GPU,
  WITHOUT_RELAXED_SIMD,
} from "./support/browsers.ts";
import { BUNDLE, CLI } from "./support/paths.ts";
import { assertMatches, MODEL_WRITTEN, OPENING } from "./support/reference.ts";
import { serveSite } from "./support/server.ts";

const site = await serveSite();
const browser = await launchChromium(SOFTWARE_GPU);
const url = `${site.url}api.html`;
const page = await open(browser, url);
after(() => Promise.all([browser.close(), site.close()]));

const SHORTEST = MODEL_WRITTEN[1];
const words = ["score", "--method", "binoculars", "--json", "--device", "cpu", "--models", BUNDLE];
const native = JSON.parse(execFileSync(CLI, words, { input: SHORTEST.text, encoding: "utf8" }));

/** On a CPU, only the sums over the vocabulary may round differently. */
function assertAsNative(got) {
  assertMatches(got, SHORTEST);
  assert.ok(Math.abs(got.value - native.value) < 1e-5, `${got.value}, and ${native.value} natively`);
}

test("the relaxed build matches, on a page that is not cross-origin isolated", async (t) => {
  const { engine } = await load(page);
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  assert.deepEqual([engine.device, engine.kernel], ["cpu", "wasm-relaxed"]);
  await assertAllMatch(t, page);
});

test("the number of workers changes no value", async () => {
  const { text } = SHORTEST;
  await load(page, { threads: 1 });
  const alone = await score(page, text);
  assertAsNative(alone);
  for (const threads of [3, 16]) {
    await load(page, { threads });
    assert.deepEqual(await score(page, text), alone, `${threads} workers`);
  }
});

test("the plain build is chosen without relaxed SIMD, and matches", async (t) => {
  const plain = await open(browser, url, WITHOUT_RELAXED_SIMD);
  t.after(() => plain.close());
  site.requests.length = 0;
  const { engine } = await load(plain);
  assert.deepEqual([engine.device, engine.kernel], ["cpu", "wasm-simd"]);
  assert.deepEqual(
    site.requests.filter(({ path }) => path.includes("relaxed")),
    [],
  );
  assertAsNative(await score(plain, SHORTEST.text));
});

test("auto prefers the CPU to a software adapter", async () => {
  const software = await page.evaluate(
    async () => (await navigator.gpu.requestAdapter()).info.isFallbackAdapter,
  );
  assert.equal(software, true);
  const { engine } = await load(page, { device: "auto" });
  assert.equal(engine.device, "cpu");
});

test("WebGPU matches, on a software adapter", async (t) => {
  await load(page, { device: "gpu" });
  const error = assertMatches(await score(page, OPENING.text), OPENING);
  // Read after scoring, since a lost device would have handed the work to the CPU.
  assert.equal(await page.evaluate(() => window.detector.engine.device), "gpu");
  t.diagnostic(`error: ${error.toFixed(4)}`);
});

test("gpu fails when there is no adapter", async (t) => {
  const without = await launchChromium(["--disable-gpu"]);
  t.after(() => without.close());
  const page = await open(without, url);
  assert.equal(await page.evaluate(async () => (await navigator.gpu?.requestAdapter()) ?? null), null);
  assert.equal(await loadError(page, { device: "gpu" }), "gpu-unavailable");
});

test("Firefox matches", async (t) => {
  const firefox = await launchFirefox();
  t.after(() => firefox.close());
  const page = await firefox.newPage();
  await page.goto(url);
  const { engine } = await load(page);
  t.diagnostic(`kernel: ${engine.kernel}`);
  assertAsNative(await score(page, SHORTEST.text));
});
