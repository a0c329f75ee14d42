// The first visit and after: a blocked hub, a new build, no network at all, and what is stored.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { SAMPLE } from "../www/src/sample.ts";
import { launchChromium, launchFirefox, open, PATIENCE_MS } from "./support/browsers.ts";
import { assertAccessible, check, firstVisit, paste, reach, saved, saying, shown, textOf, textsOf } from "./support/page.js";
import { until, verdict, visit } from "./support/page.js";
import { BUNDLE, bundleParts, ROOT } from "./support/paths.ts";
import { serveAsPages, serveSite } from "./support/server.ts";

const DOCX = join(ROOT, "tests/data/sample.docx");
const READY = /Ready to work offline/;

/** A school's proxy, which refuses every host. A browser passes it by for the site on this machine. */
async function serveFilter() {
  const refused = [];
  const server = createServer((_, response) => response.writeHead(403).end());
  server.on("connect", ({ url }, socket) => {
    refused.push(url);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { refused, address: `127.0.0.1:${server.address().port}`, close: () => once(server.close(), "close") };
}

describe("in Chromium, on a host without models, below a sub-path and behind a filter", async () => {
  const [site, filter] = [await serveAsPages(join(ROOT, "dist/site-none")), await serveFilter()];
  const browser = await launchChromium(["--disable-gpu", `--proxy-server=${filter.address}`]);
  after(() => Promise.all([browser.close(), site.close(), filter.close()]));
  const page = await open(browser, site.url);
  const session = await page.context().newCDPSession(page);
  const cacheNames = () => page.evaluate(() => caches.keys());
  const hubRequests = () => filter.refused.filter((host) => host === "huggingface.co:443").length;

  test("the download is announced, and a blocked hub is named with its remedy", async () => {
    await saying(page, "#models", /downloads \d+ MB of models from huggingface\.co/);
    await visit(page, "calibration");
    assert.equal(await shown(page, "#models"), true);
    assert.equal(hubRequests(), 0);
    await paste(page, SAMPLE);
    await page.click("#check");
    await until(page, "#blocked:not([hidden])");
    assert.ok(hubRequests() > 0);
    assert.match(await textOf(page, "#blocked"), /seems to block the models from huggingface\.co.*load them from a folder/);
    assert.equal(await shown(page, "#download .bundle-zone"), true);
    await assertAccessible(page);
  });

  test("a bundle from disk stands in, and other files are refused", async () => {
    const input = "#download input:not([webkitdirectory])";
    await page.setInputFiles(input, DOCX);
    await saying(page, "#download .from-disk [role=alert]", /manifest\.json/);
    await page.setInputFiles(input, ["manifest.json", ...bundleParts().map(({ name }) => name)].map((name) => join(BUNDLE, name)));
    await saying(page, "#models", READY);
    assert.equal(await shown(page, "#blocked"), false);
    filter.refused.length = 0;
  });

  test("a new build takes the old one's place, and the models and settings stay", async () => {
    await visit(page, "settings");
    await page.selectOption("#device", "cpu");
    const build = "0123456789abcdef";
    site.deploy(build);
    await page.reload();
    assert.match(await page.getAttribute("script", "src"), new RegExp(build));
    await saying(page, "#offline", /^Ready/);
    assert.equal(await page.inputValue("#device"), "cpu");
    assert.deepEqual((await cacheNames()).sort(), [`twinlens-app-1 ${site.url} ${build}`, "twinlens-models-1"]);
  });

  test("a forced reload, which passes the service worker by, gets it back", async () => {
    await Promise.all([page.waitForEvent("load"), session.send("Page.reload", { ignoreCache: true })]);
    await page.waitForFunction(() => navigator.serviceWorker.controller !== null);
  });

  test("with the host gone, a reload checks a text, reads a .docx, and saves its report", async () => {
    await site.close();
    await session.send("Network.clearBrowserCache");
    await page.reload();
    assert.equal(await check(page, SAMPLE), "machine");
    await visit(page, "");
    await page.setInputFiles("#files", DOCX);
    await reach(page, "#report-name:text('sample.docx')");
    assert.equal(await verdict(page), "machine");
    assert.match((await saved(page, '#report-tools [data-format="html"]')).text, /Remote work has fundamentally/);
    await page.click("nav a[href='methods.html']");
    await until(page, "#view-scores:not([hidden])");
    assert.equal(hubRequests(), 0);
  });

  test("what is stored is listed, and deleted singly or all at once", async () => {
    await visit(page, "settings");
    await until(page, '[data-item="app"]');
    const items = await textsOf(page, ".stored li > span");
    assert.match(items.join("\n"), /^The check’s models\d+ MB · smollm2-135m\nThe app’s files\d+ MB.*\nYour settings1 kB/);
    await page.click('[data-item="smollm2-135m"] button');
    await saying(page, "#offline", /^Not ready.*models are not all stored/);
    assert.equal((await textsOf(page, ".stored li")).length, items.length - 1);

    await page.click("#delete-all");
    await saying(page, "#storage", /Nothing is stored\..*Everything is deleted/);
    const left = await page.evaluate(async () => {
      const files = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
      return [files.flat().length, localStorage.length, (await navigator.serviceWorker.getRegistrations()).length];
    });
    assert.deepEqual(left, [0, 0, 0]);
    assert.equal(await page.inputValue("#device"), "auto");
  });
});

test("a damaged file of the app is named and not stored, and the next visit stores the right one", async (t) => {
  const [site, browser] = [await serveSite(), await launchChromium(["--disable-gpu"])];
  t.after(() => Promise.all([browser.close(), site.close()]));
  site.fault = ({ path }, response, next) => (path.endsWith("/files/worker.js") ? response.send("Sign in to use this network") : next());
  const page = await open(browser, `${site.url}#/settings`);
  await saying(page, "#offline", /could not be stored: \S+files\/worker\.js is not the file that was built/);
  site.fault = undefined;
  await page.reload();
  await saying(page, "#offline", /A first check gets them\.$/);
});

describe("in Firefox", async () => {
  const [site, browser] = [await serveSite(), await launchFirefox()];
  after(() => Promise.all([browser.close(), site.close()]));
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);

  test("a first visit ends in a verdict and coloured tokens", () => firstVisit(page, site));

  test("with the host gone, a reload checks a text and reads a .docx", async () => {
    await saying(page, "#models", READY);
    await site.close();
    await page.reload();
    assert.equal(await check(page, SAMPLE), "machine");
    await visit(page, "");
    await (await page.$("#files")).uploadFile(DOCX);
    await reach(page, "#view-report:not([hidden])");
    assert.equal(await textOf(page, "#report-name"), "sample.docx");
    assert.equal(await verdict(page), "machine");
  });
});
