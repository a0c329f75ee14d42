// The full report: the site's result, on the extension's engine.

import "./frame.js";
import { showEnd, showFailure, showLoading, showScoring, showStart } from "../../../www/src/activity.js";
import { byId, part } from "../../../www/src/dom.js";
import { Result } from "../../../www/src/result.js";
import { TextInput } from "../../../www/src/text-input.js";
import { oneIn } from "../../../www/src/wording.js";
import { run, sourceOf, type Hooks } from "../engine/client.js";
import { URGENCY, type Rate, type Source } from "../engine/protocol.js";
import type { Handover } from "../messages.js";
import { RATES, readSettings } from "../settings.js";

type Common = { source: Source; urgency: number; rate: Rate };

const button = (id: string): HTMLButtonElement => byId(id, HTMLButtonElement);

const input = new TextInput();
const result = new Result(part("result"), {
  whole: (text) => work(async (common, hooks) => (await run({ ...common, kind: "check", texts: [text], tokens: true }, hooks)).reports[0]),
  part: (text) => work((common, hooks) => run({ ...common, kind: "score", text, method: "gltr" }, hooks)),
});

let running: AbortController | undefined;
/** A post gets the verdict here that it got on its page. */
let isPost = false;

function setRunning(controller: AbortController | undefined): void {
  running = controller;
  button("check").disabled = button("clear").disabled = controller !== undefined;
  button("cancel").hidden = !controller;
  result.setBusy(controller !== undefined);
}

/** Runs a job that can be cancelled. Resolves to nothing if it is, or if it fails. */
async function work<T>(job: (common: Common, hooks: Hooks) => Promise<T>): Promise<T | undefined> {
  const controller = new AbortController();
  setRunning(controller);
  showStart("Starting…");
  try {
    const settings = await readSettings();
    const rate = isPost ? "strictest" : RATES[settings.sensitivity];
    // A long text here must not hold up the screen of another tab.
    const common: Common = { source: sourceOf(settings), urgency: URGENCY.offScreen, rate };
    const value = await job(common, { signal: controller.signal, onLoading: showLoading, onProgress: showScoring });
    showEnd("Done.");
    return value;
  } catch (error) {
    if (controller.signal.aborted) showEnd("Cancelled.");
    else showFailure(error);
    return undefined;
  } finally {
    setRunning(undefined);
  }
}

function clear(): void {
  result.clear();
  part("rate").textContent = "";
}

async function check({ text, isPost: isFromPost }: Handover): Promise<void> {
  clear();
  if (!/\S/.test(text)) return showEnd("Paste a text first.");
  isPost = isFromPost;
  const checked = await work((common, hooks) => {
    result.begin(text);
    return run({ ...common, kind: "check", texts: [text] }, { ...hooks, onUpdate: (report) => result.update(report) });
  });
  if (!checked) return clear();
  part("rate").textContent = `Sensitivity: ${oneIn(checked.fpr)}${isPost ? ", as for every post" : ""}`;
  result.update(checked.reports[0]);
  result.finish();
}

byId("form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  if (!running) void check({ text: input.text, isPost: isPost && input.text === handover?.text });
});
button("cancel").addEventListener("click", () => running?.abort());
button("clear").addEventListener("click", () => {
  clear();
  showEnd("");
  input.set("");
});

const key = location.hash.slice(1);
const { [key]: handover } = await chrome.storage.session.get<Record<string, Handover | undefined>>(key);
await chrome.storage.session.remove(key);
input.set(handover?.text ?? "");
if (handover?.text) {
  // The reader has come for the result, not to edit.
  const area = byId("text", HTMLTextAreaElement);
  area.blur();
  area.scrollTop = 0;
  await check(handover);
}
