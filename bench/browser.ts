// Chromium for measuring, and twinlens in it.

import { launch, type Browser, type Page } from "puppeteer-core";
import type * as twinlens from "twinlens";
import { PATIENCE_MS } from "../tests/support/browsers.js";
import { fromXtask } from "../tests/support/paths.js";

declare global {
  interface Window {
    twinlens: typeof twinlens;
    detector: twinlens.Detector;
  }
}

/**
 * Runs `measure` in a browser with a new profile on disk. Puppeteer drives it, because it can leave
 * network inspection off; with that on, the renderer keeps copies of what it downloads.
 */
export async function withChromium<T>(measure: (browser: Browser) => Promise<T>): Promise<T> {
  const browser = await launch({
    executablePath: fromXtask("TWINLENS_CHROMIUM"),
    args: process.getuid?.() === 0 ? ["--no-sandbox"] : [],
    defaultViewport: { width: 1280, height: 1000 },
    networkEnabled: false,
    protocolTimeout: PATIENCE_MS,
  });
  try {
    return await measure(browser);
  } finally {
    await browser.close();
  }
}

export async function open(browser: Browser, url: string, initScript?: string): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  if (initScript) await page.evaluateOnNewDocument(initScript);
  await page.goto(url);
  return page;
}

/** Makes `window.detector` on the CPU, with a worker a core unless `threads` says otherwise. */
export function loadDetector(page: Page, threads?: number): Promise<{ ms: number; kernel: string }> {
  return page.evaluate(async (threads) => {
    const start = performance.now();
    window.detector = await window.twinlens.createDetector({ device: "cpu", models: "models/", threads });
    return { ms: performance.now() - start, kernel: window.detector.engine.kernel };
  }, threads);
}
