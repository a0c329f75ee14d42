// What the page is doing: the status line, the progress bar and the last error.

import { TwinlensError, type LoadProgress, type ScoreProgress } from "twinlens";
import { make, say } from "./dom.js";
import { TimeLeft } from "./time-left.js";
import { count, didNotWork } from "./wording.js";

const status = make("span", { id: "status", role: "status" });
const amount = make("span", { id: "amount", class: "quiet" });
const bar = make("progress", { id: "progress", "aria-labelledby": "status", hidden: true });
const alert = make("p", { id: "error", class: "error", role: "alert", hidden: true });

/** For a page's frame to place. */
export const ACTIVITY = { status, amount, bar, alert };

const timeLeft = new TimeLeft();
const failureListeners = new Set<(error: unknown) => void>();

/** Other work has another speed. */
function timeLeftOf(doing: string): TimeLeft {
  if (status.textContent !== doing) timeLeft.reset();
  return timeLeft;
}

/** Screen readers announce `doing`, so the figures, which change often, stand apart from it. */
function show(doing: string, figures = "", share?: number): void {
  if (status.textContent !== doing) status.textContent = doing;
  amount.textContent = figures;
  bar.hidden = false;
  if (share === undefined || !Number.isFinite(share)) bar.removeAttribute("value");
  else bar.value = share;
}

export function clearFailure(): void {
  say(alert, "");
}

export function showStart(doing: string): void {
  clearFailure();
  timeLeft.reset();
  show(doing);
}

/** For work whose end is not known. */
export function showFigures(figures: string): void {
  amount.textContent = figures;
}

export function showLoading({ loaded, total, downloading }: LoadProgress): void {
  const doing = downloading ? "Downloading the models…" : "Loading the models…";
  show(doing, timeLeftOf(doing).ofBytes(loaded, total), loaded / total);
}

export function showCounting(doing: string, { done, total }: ScoreProgress, unit: string): void {
  show(doing, `${count(done)} of ${count(total)} ${unit}${timeLeftOf(doing).after(done, total)}`, done / total);
}

export function showScoring(progress: ScoreProgress): void {
  showCounting("Reading the text…", progress, "tokens");
}

export function showRewording(progress: ScoreProgress): void {
  showCounting("Rewording the text…", progress, "rewordings");
}

export function showEnd(outcome: string): void {
  status.textContent = outcome;
  amount.textContent = "";
  bar.hidden = true;
}

export function describeFailure(error: unknown): string {
  return didNotWork(error instanceof Error ? error.message : String(error));
}

export function showFailure(error: unknown): void {
  const code = error instanceof TwinlensError ? error.code : "internal";
  // A detector is disposed of under a job when the visitor deletes the models.
  if (code === "aborted" || code === "disposed") return showEnd("Cancelled.");
  showEnd("");
  const where = document.getElementById("device")?.offsetParent ? "under “Run on”" : "in Settings";
  const remedy = code === "gpu-unavailable" ? ` Choose “Automatic” ${where}.` : "";
  alert.dataset.code = code;
  say(alert, describeFailure(error) + remedy);
  for (const listener of failureListeners) listener(error);
}

export function onFailure(listener: (error: unknown) => void): void {
  failureListeners.add(listener);
}

/** Puts what has been found out about the last failure in place of its own message. */
export function explainFailure(explanation: string): void {
  if (!alert.hidden) say(alert, explanation);
}
