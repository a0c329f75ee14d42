// The view that writes a watermarked text, and tests any text again whenever it changes.

import { TwinlensError, type WatermarkDetection, type WatermarkOptions, type WatermarkScheme } from "twinlens";
import { clearFailure, showFailure, showStart } from "../activity.js";
import { byId, part, say } from "../dom.js";
import { TextView } from "../text-view.js";
import { count } from "../wording.js";
import { cost, filesOf, methods, numberOf, onSubmit, showCost, valueOf, work } from "./work.js";

const CLEARS_NOTHING =
  "That clears nothing: most generators add no watermark, and another key, another tokenizer or a paraphrase hides one.";
/** A text's tokens take a while to hand over and to draw, so a longer one gets only its figures. */
const MAX_COLOURED_UNITS = 30_000;
const GLIMPSE_UNITS = 40;
const N_GLIMPSES = 3;

const area = byId("marked", HTMLTextAreaElement);
const scheme = byId("scheme", HTMLSelectElement);
const colours = new TextView(part("colours"));

function settings(): WatermarkOptions {
  const keys = valueOf("keys")?.split(",").map((key) => key.trim());
  if (keys?.some((key) => !/^-?\d+$/.test(key))) {
    throw new TwinlensError("invalid-argument", "a key must be a whole number");
  }
  return { scheme: scheme.value as WatermarkScheme, keys, gamma: numberOf("gamma"), width: numberOf("width") };
}

function show(text: string, detection: WatermarkDetection): void {
  const { z, green, scored, watermarked, stretches, notes, errorRate, tokens } = detection;
  const unit = detection.scheme === "synthid" ? "draws" : "tokens";
  say(part("finding"), watermarked ? "Watermark found" : "No watermark found");
  say(part("z"), z === null ? "–" : z.toFixed(2));
  say(part("greens"), z === null ? "Too short to score" : `${count(green)} of ${count(scored)} ${unit} are green`);
  const glimpses = stretches.slice(0, N_GLIMPSES).map(({ start }) => `“${text.slice(start, start + GLIMPSE_UNITS).trim()}…”`);
  const more = stretches.length > N_GLIMPSES ? `, and at ${count(stretches.length - N_GLIMPSES)} more places` : "";
  const places = stretches.length ? `A watermarked stretch begins at ${glimpses.join(", ")}${more}.` : "";
  say(part("stretches"), watermarked ? [places, ...notes.map(({ message }) => message)].join(" ").trim() : CLEARS_NOTHING);
  say(part("watermark-rate"), errorRate.summary);
  colours.setText(tokens ? text : "The text is too long to colour here. All of it is tested.");
  const drawn = (tokens ?? []).filter(({ start, end }) => end > start);
  colours.setMarks(drawn.map(({ start, end, colour, counted }) => ({ start, end, className: (counted && colour) || "skipped" })));
}

let isTesting = false;
let isStale = false;
let files: Promise<(string | undefined)[]> = Promise.resolve([]);

/** One test runs at a time, and the changes that come meanwhile share the next. */
async function test(): Promise<void> {
  isStale = true;
  if (isTesting) return;
  isTesting = true;
  while (isStale) {
    isStale = false;
    const text = area.value;
    try {
      if (text) {
        const [tokenizer, config] = await files;
        const tokens = text.length <= MAX_COLOURED_UNITS;
        show(text, await methods.detectWatermark(text, { ...settings(), tokenizer, config, tokens }));
      }
      part("detection").hidden = !text;
      clearFailure();
    } catch (error) {
      part("detection").hidden = true;
      showFailure(error);
    }
  }
  isTesting = false;
}

async function generate(signal: AbortSignal): Promise<void> {
  const onText = (piece: string): void => {
    showStart("Writing…");
    area.value += piece;
    void test();
  };
  // The answer goes below what is there, so that no text is lost.
  const options = { ...settings(), seed: Math.floor(Math.random() * 2 ** 32), minTokens: 150, maxTokens: 250 };
  if (area.value.trim()) area.value = `${area.value.trimEnd()}\n\n`;
  await methods.generate(valueOf("prompt") ?? "", { ...options, signal, onText });
}

export function setUpWatermark(): void {
  area.addEventListener("input", () => void test());
  part("watermark-form").addEventListener("input", ({ target }) => {
    byId("gamma", HTMLInputElement).disabled = scheme.value === "synthid";
    if (target instanceof HTMLInputElement && target.type === "file") {
      files = Promise.all(["tokenizer", "config"].map(async (id) => filesOf(id).at(0)?.text()));
    }
    if (target !== part("prompt")) void test();
  });
  onSubmit("watermark-form", () => work("Starting…", generate));
  showCost(part("generate-cost"), () => cost("pair"));
}
