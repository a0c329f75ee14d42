// How far each WebAssembly build's Binoculars scores lie from float32.

import { readFileSync } from "node:fs";
import { WITHOUT_RELAXED_SIMD } from "../tests/support/browsers.js";
import { loadDetector, open, withChromium } from "./browser.js";
import { rounded, sum } from "./figures.js";

interface Text {
  text: string;
  label: string;
  float32: number;
}

/** `file` is from `twinlens-reference fidelity --export`. */
export async function measureFidelity(siteUrl: string, file: string): Promise<void> {
  const texts: Text[] = JSON.parse(readFileSync(file, "utf8"));
  function auroc(scores: number[]): number {
    const [machine, human] = ["machine", "human"].map((label) => scores.filter((_, i) => texts[i].label === label));
    return sum(machine.map((own) => human.filter((other) => own < other).length)) / (machine.length * human.length);
  }
  const rows: Record<string, object> = { float32: { AUROC: auroc(texts.map(({ float32 }) => float32)) } };
  await withChromium(async (browser) => {
    for (const initScript of [undefined, WITHOUT_RELAXED_SIMD]) {
      const page = await open(browser, `${siteUrl}api.html`, initScript);
      const { kernel } = await loadDetector(page);
      const scores: number[] = [];
      for (const { text } of texts) {
        scores.push((await page.evaluate((text) => window.detector.score(text, "binoculars"), text)).value ?? NaN);
      }
      const errors = scores.map((score, i) => Math.abs(score - texts[i].float32));
      rows[kernel] = { AUROC: auroc(scores), "mean error": rounded(sum(errors) / errors.length), worst: rounded(Math.max(...errors)) };
      await page.close();
    }
  });
  console.log(`\nFidelity on ${texts.length} texts (targets: a mean error and a change in AUROC of at most 0.005)`);
  console.table(rows);
}
