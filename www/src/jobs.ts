// The one long job that runs at a time, which Cancel stops.

import { TwinlensError } from "twinlens";
import { showEnd, showFailure, showStart } from "./activity.js";
import { button } from "./dom.js";
import { refreshModelStatus, unload } from "./models.js";

/** A job takes over from one of its own rank or a lower one. A check that is stopped can be continued cheaply. */
const RANKS = { evidence: 0, check: 1, calibration: 2 };
type Kind = keyof typeof RANKS;

interface Job {
  kind: Kind;
  controller: AbortController;
  ended?: Promise<unknown>;
}

/** The reason for stopping a job whose result nobody waits for any more. */
const MOOT = Symbol("moot");

const listeners: ((isAtWork: boolean) => void)[] = [];
let running: Job | undefined;

export const cancelButton = button({ id: "cancel", class: "small", hidden: true }, "Cancel", () => running?.controller.abort());

export const isBusy = (): boolean => running !== undefined;

export function onBusy(listener: (isAtWork: boolean) => void): void {
  listeners.push(listener);
}

export function dropEvidence(): void {
  if (running?.kind === "evidence") running.controller.abort(MOOT);
}

function setRunning(job: Job | undefined): void {
  running = job;
  // A keyboard user's focus must not fall back to the top of the page.
  if (!job && document.activeElement === cancelButton) {
    document.querySelector<HTMLElement>(".view:not([hidden]) h1[tabindex]")?.focus({ preventScroll: true });
  }
  cancelButton.hidden = !job;
  for (const listener of listeners) listener(job !== undefined);
}

/** Resolves to nothing if the job is cancelled, is taken over from, or fails. */
export function work<T>(kind: Kind, doing: string, task: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const before = running;
  if (before && RANKS[before.kind] > RANKS[kind]) {
    showFailure(new Error(`a ${before.kind} is still under way; wait for it, or cancel it`));
    return Promise.resolve(undefined);
  }
  const job: Job = { kind, controller: new AbortController() };
  const { signal } = job.controller;
  before?.controller.abort(MOOT);
  setRunning(job);

  async function run(): Promise<T | undefined> {
    await before?.ended;
    try {
      signal.throwIfAborted();
      showStart(doing);
      const value = await task(signal);
      signal.throwIfAborted();
      showEnd("");
      return value;
    } catch (error) {
      if (signal.aborted) showEnd(signal.reason === MOOT ? "" : "Cancelled.");
      else showFailure(error);
      // After a fault, such as a worker out of memory, the next job starts afresh.
      if (error instanceof TwinlensError && error.code === "internal") await unload();
      return undefined;
    } finally {
      if (running === job) setRunning(undefined);
      void refreshModelStatus();
    }
  }
  return (job.ended = run());
}
