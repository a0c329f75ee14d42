// The view in which one text gets each further method's score.

import type { DetectGptReason, ErrorRate, Measure, ScoreOf, Style } from "twinlens";
import { showEnd, showRewording, showScoring } from "../activity.js";
import { element, part } from "../dom.js";
import { detectorFor } from "../models.js";
import { SAMPLE } from "../sample.js";
import { TextInput } from "../text-input.js";
import { count, errorLine, megabytes, percent, rounded } from "../wording.js";
import { amongPerturbations, besideUsual, growth } from "./plots.js";
import { bytesToDownload, cost, methods, showCost, work } from "./work.js";

const NO_CURVATURE: Record<DetectGptReason, string> = {
  "too-short": "It needs at least 14 words.",
  "perturbations-failed": "The text could not be reworded. It needs English prose.",
};

const quiet = (words: string): HTMLElement => element("p", "quiet", words);

function headline(value: number, unit: string, rate: ErrorRate | null): HTMLElement[] {
  return [element("p", "figure", rounded(value), " ", element("span", "quiet", unit)), element("p", "", errorLine(rate))];
}

function classification({ value, windows, errorRate }: ScoreOf<"roberta">): Node[] {
  if (value === null) return [quiet("There is nothing to read.")];
  const nodes = headline(value, "“fake”, from 0 to 1", errorRate);
  const parts = windows.map((window) => window.value.toFixed(2)).join(", ");
  return windows.length > 1 ? [...nodes, quiet(`The mean of ${count(windows.length)} parts: ${parts}.`)] : nodes;
}

function dimension({ value, spread, reliable, points, errorRate }: ScoreOf<"phd">): Node[] {
  if (value === null) return [quiet("The text is too short, or too repetitive, to have one.")];
  const nodes = headline(value, spread === null ? "dimensions" : `± ${spread.toFixed(1)} dimensions`, errorRate);
  return [...nodes, ...(reliable ? [] : [element("p", "heading", "Under 200 words this is unreliable.")]), growth(points, value)];
}

function curvature({ value, reason, logProbability, perturbed, failed, errorRate }: ScoreOf<"detect-gpt">): Node[] {
  if (value === null || logProbability === null) return [quiet(NO_CURVATURE[reason ?? "too-short"])];
  return [
    ...headline(value, "standard deviations above its rewordings", errorRate),
    amongPerturbations(logProbability, perturbed),
    ...(failed ? [quiet(`${count(failed)} rewordings failed and were dropped.`)] : []),
  ];
}

function style({ measures, markers }: Style): Node[] {
  const measure = ({ label, value, usual }: Measure): HTMLElement => {
    const title = element("div", "row", label, element("span", "heading", value === null ? "Too little prose" : rounded(value)));
    if (value === null || !usual) return title;
    const overlap = element("p", "hint", `${percent(usual.machineInside)} of chat models’ texts lie in that range too.`);
    return element("div", "", title, besideUsual(value, usual), overlap);
  };
  const words = quiet(`Marker words: ${[...new Set(markers.map(({ word }) => word))].sort().join(", ") || "none"}.`);
  words.translate = false;
  return [...measures.map(measure), words];
}

const JOBS: Record<string, (text: string, signal: AbortSignal) => Promise<Node[]>> = {
  roberta: (text, signal) => methods.score(text, "roberta", { signal, onProgress: showScoring }).then(classification),
  phd: (text, signal) => methods.score(text, "phd", { signal, onProgress: showScoring }).then(dimension),
  "detect-gpt": async (text, signal) =>
    curvature(await (await detectorFor(signal)).score(text, "detect-gpt", { signal, onProgress: showRewording })),
  style: (text) => methods.style(text).then(style),
};

async function dimensionCost(): Promise<string> {
  const [english, others] = await Promise.all([bytesToDownload(["roberta-base"]), bytesToDownload(["xlm-roberta-base"])]);
  const parts = [english && `${megabytes(english)} for English`, others && `${megabytes(others)} for other languages`];
  return english + others ? `Downloads ${parts.filter(Boolean).join(", ")}.` : "";
}

export function setUpScores(): void {
  const input = new TextInput();
  const inCard = (id: string, selector: string): Element => part(id).querySelector(selector) as Element;
  function onEdit(): void {
    // A score must not stay beside a text that it is not of.
    for (const id of Object.keys(JOBS)) inCard(id, ".outcome").replaceChildren();
    // Setting the box's text leaves nothing to undo, so the sample never replaces the reader's own.
    part("scores-sample").hidden = input.text !== "";
    part("clear").hidden = input.text === "";
  }
  for (const event of ["input", "paste"]) part("text").addEventListener(event, onEdit);
  for (const [id, text] of [["scores-sample", SAMPLE], ["clear", ""]]) {
    part(id).addEventListener("click", () => {
      input.set(text);
      onEdit();
    });
  }

  for (const [id, job] of Object.entries(JOBS)) {
    inCard(id, "button").addEventListener("click", () => {
      const { text } = input;
      if (!/\S/.test(text)) return showEnd("Paste a text first.");
      void work("Starting…", async (signal) => {
        const outcome = await job(text, signal);
        if (text === input.text) inCard(id, ".outcome").replaceChildren(...outcome);
      });
    });
  }
  showCost(inCard("roberta", ".cost"), () => cost("roberta-base-openai-detector"));
  showCost(inCard("phd", ".cost"), dimensionCost);
  showCost(inCard("detect-gpt", ".cost"), () => cost("t5-base", "pair"));
}
