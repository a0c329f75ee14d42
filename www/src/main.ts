// The check's page: keeps the results of this visit, and shows the view that the address names.

import { showFailure } from "./activity.js";
import { mountDownload, mountInstall, mountStorage, startApp } from "./app/index.js";
import { takeStock } from "./app/stock.js";
import { showBatch, table } from "./check/batch-view.js";
import { calibrate, setUpCalibration } from "./check/calibration.js";
import { joined, type Entry } from "./check/entry.js";
import { onFilesChosen, onFilesDropped, readEntries } from "./check/files.js";
import { closeReport, LANGUAGE_FPR, setUpReport, showReport } from "./check/report-view.js";
import { go, replace, route, startRouter, type Route } from "./check/router.js";
import { Run } from "./check/run.js";
import { setUpStart, showStartView } from "./check/start-view.js";
import type { Chosen } from "./choosing.js";
import { fillDeviceMenu } from "./devices.js";
import { byId, part, say } from "./dom.js";
import { showPlace } from "./frame.js";
import { work } from "./jobs.js";
import { withoutShared } from "./passages.js";
import { bindSettings } from "./settings.js";
import { countWords } from "./wording.js";

/** A title is kept in the browser's history, so none names a file. */
const TITLES = {
  start: document.title,
  report: "Report · twinlens",
  batch: "Many texts · twinlens",
  calibration: "Calibration · twinlens",
  settings: "Settings · twinlens",
};
type View = keyof typeof TITLES;

/** Reports of many texts may come by the hundred a second, and are drawn together. */
const REDRAW_MS = 150;

const download = part("download");

let single: Run | undefined;
let batch: Run | undefined;
let current: { view: View; run?: Run; index?: number } | undefined;

/** Nothing if the address names a result that is gone, as after a reload. */
function resolve({ view, row }: Route): typeof current {
  if (view === "") return { view: "start" };
  if (view === "calibration" || view === "settings") return { view };
  if (view === "report") return single && { view: "report", run: single, index: 0 };
  if (view !== "texts" || !batch) return undefined;
  if (row === undefined) return { view: "batch", run: batch };
  return row - 1 in batch.entries && !batch.entries[row - 1].error ? { view: "report", run: batch, index: row - 1 } : undefined;
}

function draw(): void {
  if (current?.view === "start") showStartView(single, batch);
  if (!current?.run) return;
  if (current.index === undefined) showBatch(current.run);
  else showReport(current.run, current.index);
}

function navigate(to: Route): void {
  const [before, next] = [current, resolve(to)];
  if (!next) return replace("#/");
  current = next;
  const { view, run } = next;
  for (const name of Object.keys(TITLES)) part(`view-${name}`).hidden = name !== view;
  document.title = TITLES[view];
  showPlace(view === "calibration" || view === "settings" ? view : "check");
  if (view !== "report") closeReport();
  // Both views start work that may need a download, which is said first.
  if (view === "start" || view === "calibration") part(`${view}-download`).replaceChildren(download);
  if (run?.isStale) void run.check();

  scrollTo(0, 0);
  // From one text to the next, the focus stays on the button that leads on.
  const isStep = view === "report" && before?.view === view && before.run === run;
  if (before && !isStep) part(`view-${view}`).querySelector("h1")?.focus({ preventScroll: true });
  draw();
  if (view === "batch" && before?.run === run && before?.index !== undefined) table.focus(before.index);
}

function start(run: Run): void {
  if (run.isBatch) batch = run;
  else single = run;
  // Until the models are there, the reader stays where their download is explained.
  void run.check(() => go(run.isBatch ? "#/texts" : "#/report"));
}

/** `addsTo` is the run whose texts the new ones join. */
async function checkFiles(files: Chosen[], addsTo?: Run): Promise<void> {
  const entries = await work("check", "Reading the files…", (signal) => readEntries(files, signal));
  if (!entries) return;
  if (addsTo) return start(new Run(joined(addsTo.entries, entries), { fpr: addsTo.wantedFpr }));
  const [{ name, error }] = entries;
  if (entries.length === 1 && error) return showFailure(new Error(`${name}: ${error.message}`));
  if (entries.length > 1 && !mayDropBatch()) return;
  start(new Run(entries));
}

/** By itself, so what it shares with the rest of its table is taken out first. */
function judgeInOwnLanguage({ name, note, text: whole, report }: Entry): void {
  const text = withoutShared(whole, report?.skipped ?? []);
  const entry = { name, text, nWords: countWords(text), note: text === whole ? note : "Shared text is left out." };
  start(new Run([entry], { fpr: LANGUAGE_FPR, languages: true }));
}

/** Results are kept nowhere, and a class's take minutes to get again. */
const hasUnsavedBatch = (): boolean => Boolean(batch && !batch.isSaved && batch.entries.some(({ report }) => report));

const mayDropBatch = (): boolean => !hasUnsavedBatch() || confirm("Replace the earlier table? Its results have not been saved.");

let redraw: number | undefined;
Run.onChange = () => {
  if (current?.view !== "batch") return draw();
  redraw ??= setTimeout(() => {
    redraw = undefined;
    draw();
  }, REDRAW_MS);
};

setUpStart((entry) => start(new Run([entry])), (files) => void checkFiles(files));
setUpReport(judgeInOwnLanguage);
// Another tab may change it under an open result.
setUpCalibration(() => current?.run?.isStale && void current.run.check());
bindSettings(fillDeviceMenu(), byId("column", HTMLInputElement), (isKept) => {
  say(part("settings-kept"), isKept ? "This browser remembers these." : "This browser cannot remember these, so they hold until you leave the page.");
  void takeStock({ isGlance: true });
});
onFilesChosen("more-files", (files) => void checkFiles(files, batch));
onFilesDropped((files) => {
  if (route().view === "calibration") void calibrate(files);
  else void checkFiles(files, current?.view === "batch" ? batch : undefined);
});
window.addEventListener("beforeunload", (event) => hasUnsavedBatch() && event.preventDefault());
startRouter(navigate);

startApp();
mountDownload(download);
mountInstall(part("install"));
mountStorage(part("storage"));
