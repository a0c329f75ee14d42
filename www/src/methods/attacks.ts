// The view that disguises a text, and shows what each detector makes of each round.

import { errorRates, type Attack, type AttackRound, type AttackTarget, type Finding, type ScoreProgress } from "twinlens";
import { showCounting } from "../activity.js";
import { byId, element, part } from "../dom.js";
import { detectorFor } from "../models.js";
import { SAMPLE } from "../sample.js";
import { errorLine, METHODS, percent, rounded, VERDICTS } from "../wording.js";
import { cost, numberOf, onSubmit, showCost, work, type Needed } from "./work.js";

const SAMPLES = { text: SAMPLE.split("\n\n").slice(0, 2).join(" "), prompt: "Explain why the sky is blue." };

const choice = byId("attack", HTMLSelectElement);
const area = byId("victim", HTMLTextAreaElement);
const outcome = part("rounds-outcome");
const isTicked = (id: string): boolean => byId(id, HTMLInputElement).checked;

function cell({ value, flagged, verdict }: Finding): HTMLElement {
  const figure = value === null ? "–" : rounded(value);
  const words = verdict ? VERDICTS[verdict].label : `${figure}${flagged ? ", flagged" : ""}`;
  return element("td", "", element("span", flagged ? "machine" : "", words));
}

function heading(target: AttackTarget, pair: string): HTMLElement {
  if (target === "verdict") return element("th", "", "The check");
  if (target === "watermark") return element("th", "", "Watermark’s z");
  return element("th", "", METHODS[target].name, element("p", "hint", errorLine(errorRates[pair]?.[target])));
}

function show(rounds: AttackRound[], pair: string): void {
  const names = rounds.map((_, index) => (index ? `Round ${index}` : "Before"));
  const row = (...cells: HTMLElement[]): HTMLElement => element("tr", "", ...cells);
  const kept = (title: string, of: (round: AttackRound) => number | null): HTMLElement =>
    row(element("th", "", title), ...rounds.map(of).map((share) => element("td", "", share === null ? "–" : percent(share))));
  const table = element(
    "table",
    "",
    row(element("td", ""), ...names.map((name) => element("th", "", name))),
    ...rounds[0].findings.map(({ detector }, index) => row(heading(detector, pair), ...rounds.map(({ findings }) => cell(findings[index])))),
    kept("Words kept", (round) => round.wordsKept),
    kept("Phrases copied", (round) => round.phrasesCopied),
  );
  const texts = rounds.map(({ text }, index) => element("details", "", element("summary", "", names[index]), element("p", "text", text)));
  const scroller = element("div", "scroller", table);
  scroller.tabIndex = 0;
  outcome.translate = false;
  outcome.replaceChildren(scroller, element("p", "quiet", "A higher perplexity also means a less fluent text."), ...texts);
  outcome.hidden = false;
}

async function attack(signal: AbortSignal): Promise<void> {
  outcome.hidden = true;
  const watermark = isTicked("with-watermark");
  const detectors: AttackTarget[] = ["verdict", "binoculars", "fast-detect-gpt", "perplexity"];
  if (isTicked("with-encoders")) detectors.push("roberta", "phd");
  if (watermark) detectors.push("watermark");
  const options = {
    attack: choice.value as Attack,
    rounds: numberOf("rounds"),
    untilFooled: isTicked("until-fooled") ? ("verdict" as const) : null,
    onProgress: (progress: ScoreProgress) => showCounting("Attacking…", progress, "texts"),
  };
  const [text, loaded] = [area.value, await detectorFor(signal)];
  show(await loaded.attack(text, { ...options, watermark, detectors, signal }), loaded.engine.models);
}

export function setUpAttacks(): void {
  const encoders: Needed[] = ["roberta-base-openai-detector", "roberta-base"];
  const refreshCost = showCost(part("attack-cost"), () => cost("pair", ...(isTicked("with-encoders") ? encoders : [])));
  function adapt(): void {
    const generates = "prompt" in choice.selectedOptions[0].dataset;
    const input = generates || isTicked("with-watermark") ? "prompt" : "text";
    part("victim-label").textContent = input === "prompt" ? "A prompt" : "A model-written text";
    byId("rounds", HTMLInputElement).disabled = generates;
    if (["", ...Object.values(SAMPLES)].includes(area.value)) area.value = SAMPLES[input];
  }
  part("attack-form").addEventListener("change", () => {
    adapt();
    void refreshCost();
  });
  adapt();
  onSubmit("attack-form", () => work("Starting…", attack));
}
