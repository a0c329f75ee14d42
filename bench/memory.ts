// The browser's resident memory with the pair loaded, by the number of workers.

import { readFileSync } from "node:fs";
import type { Browser } from "puppeteer-core";
import { longText } from "../tests/support/texts.js";
import { loadDetector, open, withChromium } from "./browser.js";

/** The last is more than a detector takes. */
const THREADS = [1, 2, 4, 8, 16];
/** Several windows, so that every buffer has been used. */
const TEXT = longText(1200);

export async function measureMemory(siteUrl: string): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const threads of THREADS) {
    rows[`${threads} threads`] = await withChromium(async (browser) => {
      const page = await open(browser, `${siteUrl}api.html`);
      const empty = await rendererMegabytes(browser);
      await loadDetector(page, { threads });
      const loaded = await rendererMegabytes(browser);
      await page.evaluate((text) => window.detector.score(text, "binoculars"), TEXT);
      const [scored, peak] = [await rendererMegabytes(browser), await rendererMegabytes(browser, "VmHWM")];
      return { "empty page": empty, loaded, "after scoring": scored, peak };
    });
  }
  console.log("\nMemory: resident MB of the page's renderer on a first visit (target: at most 600)");
  console.table(rows);
}

/** Workers are threads of their page's renderer, which is the largest. `VmHWM` is its peak so far. */
export async function rendererMegabytes(browser: Browser, field: "VmRSS" | "VmHWM" = "VmRSS"): Promise<number> {
  const devtools = await browser.target().createCDPSession();
  const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
  const kibibytes = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => parseInt(readFileSync(`/proc/${id}/status`, "utf8").split(`${field}:`)[1]));
  return Math.round((Math.max(...kibibytes) * 1024) / 1e6);
}
