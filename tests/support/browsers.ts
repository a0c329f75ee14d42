// Starts the real browsers that xtask has found.

import { chromium, type Browser, type Page } from "playwright-core";
import { launch, type Browser as FirefoxBrowser } from "puppeteer-core";
import { fromXtask } from "./paths.js";

/** Waits end on an event. This bound only turns a hang into a failure. */
export const PATIENCE_MS = 300_000;

/** Gives a machine without a GPU the SwiftShader adapter, and makes one with a GPU take it too. */
export const SOFTWARE_GPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

export function launchChromium(args: string[] = []): Promise<Browser> {
  return chromium.launch({ executablePath: fromXtask("TWINLENS_CHROMIUM"), args });
}

export function launchFirefox(): Promise<FirefoxBrowser> {
  return launch({
    browser: "firefox",
    executablePath: fromXtask("TWINLENS_FIREFOX"),
    protocolTimeout: PATIENCE_MS,
  });
}

/** Opens a Chromium page with storage of its own. `initScript` runs before the page's scripts. */
export async function open(browser: Browser, url: string, initScript?: string): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  if (initScript) await page.addInitScript(initScript);
  await page.goto(url);
  return page;
}

/** An init script that fails the probe for relaxed SIMD, as Safari does, and passes any other. */
export const WITHOUT_RELAXED_SIMD = `{
  const validate = WebAssembly.validate;
  WebAssembly.validate = (source) => {
    const bytes = new Uint8Array(source.buffer ?? source);
    // A relaxed instruction is the SIMD prefix, then 0x100 to 0x113 in LEB128.
    const relaxed = bytes.some((byte, i) =>
      byte === 0xfd && bytes[i + 1] >= 0x80 && bytes[i + 1] <= 0x93 && bytes[i + 2] === 0x02);
    return !relaxed && validate(source);
  };
}`;
