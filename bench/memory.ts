// The browser's resident memory with the pair loaded, by the number of workers.

import { execFileSync } from "node:child_process";
import type { Browser } from "puppeteer-core";
import { longText } from "../tests/support/texts.js";
import { loadDetector, open, withChromium } from "./browser.js";

const THREADS = [1, 2, 8, 16];
/** Several windows, so that every buffer has been used. */
const TEXT = longText(1200);

export async function measureMemory(siteUrl: string): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const threads of THREADS) {
    rows[`${threads} threads`] = await withChromium(async (browser) => {
      const page = await open(browser, `${siteUrl}api.html`);
      const empty = await rendererMegabytes(browser);
      const { ms } = await loadDetector(page, threads);
      const loaded = await rendererMegabytes(browser);
      await page.evaluate((text) => window.detector.score(text, "binoculars"), TEXT);
      const scored = await rendererMegabytes(browser);
      return {
        "empty page": Math.max(...empty),
        loaded: Math.max(...loaded),
        "after scoring": Math.max(...scored),
        "all renderers": scored.reduce((a, b) => a + b),
        "load, s": Number((ms / 1000).toFixed(1)),
      };
    });
  }
  console.log("\nMemory: resident MB of the page's renderer on a first visit (target: at most 600)");
  console.table(rows);
  console.log("All renderers adds Chromium's idle ones, and counts the pages that they share once for each.");
}

/** Workers are threads of their page's renderer, which is the largest. */
async function rendererMegabytes(browser: Browser): Promise<number[]> {
  const devtools = await browser.target().createCDPSession();
  const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
  const ids = processInfo.filter(({ type }) => type === "renderer").map(({ id }) => id);
  const kibibytes = execFileSync("ps", ["-o", "rss=", "-p", ids.join()], { encoding: "utf8" });
  return kibibytes
    .trim()
    .split(/\s+/)
    .map((size) => Math.round((Number(size) * 1024) / 1e6));
}
