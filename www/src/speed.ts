// The page on which a visitor times their own device.

import "./frame.js";
import { createDetector, modelStatus, type Device } from "twinlens";
import { showEnd, showFailure, showStart } from "./activity.js";
import { startApp } from "./app/index.js";
import { fillDeviceMenu } from "./devices.js";
import { facts, part, say, type Fact } from "./dom.js";
import { isBusy, onBusy, work } from "./jobs.js";
import { onLoading } from "./models.js";
import { SAMPLE } from "./sample.js";
import { settings } from "./settings.js";
import { PAIR_HOST, SOURCE } from "./site.js";
import { count, megabytes, rounded } from "./wording.js";

const N_ROUNDS = 3;
const N_WORDS = 200;

const choice = fillDeviceMenu();

/** The middle of some rounds, after one that is not timed. Each reads another text, or it would be remembered. */
async function speedOf(name: string, read: (text: string) => Promise<{ tokenCount: number }>): Promise<Fact> {
  showStart(`Timing: ${name.toLowerCase()}…`);
  const rounds: { seconds: number; tokens: number }[] = [];
  for (let round = 0; round <= N_ROUNDS; round++) {
    const start = performance.now();
    const { tokenCount } = await read(SAMPLE.split(/\s+/).slice(round, round + N_WORDS).join(" "));
    if (round > 0) rounds.push({ seconds: (performance.now() - start) / 1000, tokens: tokenCount });
  }
  const { seconds, tokens } = rounds.sort((a, b) => a.seconds - b.seconds)[N_ROUNDS >> 1];
  return { name, value: `${rounded(seconds)} s`, hint: `${N_WORDS} words, at ${count(Math.round(tokens / seconds))} tokens a second` };
}

async function* measure(device: Device, signal: AbortSignal): AsyncGenerator<Fact> {
  const start = performance.now();
  const detector = await createDetector({ device, ...SOURCE, signal, onProgress: onLoading });
  try {
    yield { name: "Ready after", value: `${rounded((performance.now() - start) / 1000)} s`, hint: "With any download" };
    await detector.loadAll({ signal });
    yield await speedOf("A clear verdict", (text) => detector.check(text, { signal }));
    yield await speedOf("Every token’s evidence", (text) => detector.score(text, "binoculars", { signal }));
    yield { name: "Ran on", value: detector.engine.device.toUpperCase(), hint: detector.engine.kernel };
  } finally {
    await detector.dispose();
  }
}

async function showCost(): Promise<void> {
  const { cached, downloadBytes } = await modelStatus(SOURCE);
  say(part("models"), cached ? "" : `The first run downloads ${megabytes(downloadBytes)} of models from ${PAIR_HOST}.`);
}

async function run(): Promise<void> {
  part("figures").replaceChildren();
  const isDone = await work("check", "Starting…", async (signal) => {
    for await (const fact of measure(choice.value as Device, signal)) part("figures").append(...facts([fact]));
    await showCost();
    return true;
  });
  if (isDone) showEnd("Done.");
}

choice.value = settings.device;
onBusy((isAtWork) => (part("start").ariaDisabled = String(isAtWork)));
part("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isBusy()) void run();
});
showCost().catch(showFailure);
startApp();
