// The models' part of the welcome page and the options: what they cost, the question, and the download.

import { modelStatus, type ModelStatus } from "twinlens";
import { showEnd, showFailure, showLoading, showStart } from "../../../www/src/activity.js";
import { byId, part, say } from "../../../www/src/dom.js";
import { megabytes } from "../../../www/src/wording.js";
import { run, sourceOf } from "../engine/client.js";
import { URGENCY } from "../engine/protocol.js";
import { mayDownload, readSettings, saveSettings } from "../settings.js";

const line = part("models");
const downloadButton = byId("download", HTMLButtonElement);
const cancelButton = byId("cancel", HTMLButtonElement);

function describe({ cached, downloadBytes, firstBytes, storedBytes }: ModelStatus, host: string): string {
  if (cached) return `The models are stored on this device (${megabytes(storedBytes)}), and work without a network.`;
  const first = firstBytes > 0 ? `Scanning can start after the first ${megabytes(firstBytes)}.` : "Scanning works already.";
  return (
    `twinlens needs to download ${megabytes(downloadBytes)} from ${host}, once: two SmolLM2 language models, ` +
    `which take ${megabytes(storedBytes)} on this device. ${first}`
  );
}

/** Of huggingface.co it asks nothing. */
export async function showModels(): Promise<void> {
  try {
    const settings = await readSettings();
    const status = await modelStatus({ models: settings.models || undefined });
    say(line, describe(status, settings.models ? new URL(settings.models).host : "huggingface.co"));
    const offer = status.cached ? "Use them" : `Download ${megabytes(status.downloadBytes)}`;
    say(downloadButton, status.cached && mayDownload(settings) ? "" : offer);
  } catch (error) {
    say(line, "The models cannot be reached just now.");
    say(downloadButton, "Try again");
    showFailure(error);
  }
}

async function download(signal: AbortSignal): Promise<void> {
  showStart("Starting…");
  await saveSettings({ download: true });
  const job = { kind: "load", source: sourceOf(await readSettings()), urgency: URGENCY.otherTab } as const;
  say(line, "Step 1 of 2: the part that decides most texts. Keep this tab open.");
  await run({ ...job, whole: false }, { signal, onLoading: showLoading });
  say(line, "Step 2 of 2: the rest, for close cases. You can scan pages already.");
  await run({ ...job, whole: true }, { signal, onLoading: showLoading });
  showEnd("twinlens is ready.");
}

export function offerDownload(): void {
  downloadButton.addEventListener("click", () => {
    const controller = new AbortController();
    cancelButton.onclick = () => controller.abort();
    [downloadButton.hidden, cancelButton.hidden] = [true, false];
    cancelButton.focus();
    void download(controller.signal)
      .catch(async (error: unknown) => {
        if (!controller.signal.aborted) return showFailure(error);
        // Whoever cancels has taken their answer back, and no scan may go on with the download.
        await saveSettings({ download: false });
        await run({ kind: "release", deletes: false });
        showEnd("Cancelled. What has arrived is kept for the next attempt.");
      })
      .finally(() => {
        cancelButton.hidden = true;
        void showModels();
      });
  });
  void showModels();
}
