// The popup's account of a page.

import type { Summary, Verdict } from "twinlens";
import { byId, element, part, say } from "../../../www/src/dom.js";
import { count, counted, didNotWork, megabytes, portion, VERDICTS } from "../../../www/src/wording.js";
import type { Progress, Status } from "../messages.js";
import { chance, coverage, MOSTLY_UNJUDGED, notJudged, overall, UNREADABLE } from "../wording.js";

interface Account {
  verdict?: Verdict;
  symbol: string;
  headline: string;
  meaning: string;
  chance?: string;
  /** Shown as counts. */
  summary?: Summary;
}

function accountOfScan(progress: Progress): Account {
  const { state, loading, summary, only, nTexts } = progress;
  if (loading) {
    const headline = loading.downloading ? "Downloading the models…" : "Loading the models…";
    return { symbol: "…", headline, meaning: `${megabytes(loading.loaded)} of ${megabytes(loading.total)}` };
  }
  if (state === "scanning" || !summary) {
    const meaning = "What is on the screen comes first. Highlights may still change.";
    return { symbol: "…", headline: "Reading this page…", meaning, summary: nTexts > 1 ? summary : undefined };
  }
  if (only) {
    const isPartial = summary.judged > 0 && summary.mostlyUnjudged;
    const caveat = isPartial ? ` Only ${portion(summary.judgedShare)} of the text could be judged.` : "";
    const verdict = isPartial && only.verdict === "human" ? "inconclusive" : only.verdict;
    const headline = verdict === only.verdict ? only.explanation.headline : MOSTLY_UNJUDGED;
    return { verdict, symbol: VERDICTS[verdict].symbol, headline, meaning: only.explanation.meaning + caveat };
  }
  const { verdict, headline } = overall(progress, summary);
  const { symbol } = VERDICTS[verdict];
  return { verdict, symbol, headline, meaning: coverage(progress, summary), chance: chance(progress, summary), summary };
}

function accountOf(status: Status): Account {
  switch (status.state) {
    case "off":
      return { symbol: "–", headline: "This page is not being scanned", meaning: "" };
    case "not-set-up":
      return { symbol: "↓", headline: "twinlens needs its models", meaning: "They are downloaded once, and then run on this device. The next page says how large they are." };
    case "unreadable":
      return { symbol: "–", headline: status.why === "empty" ? "There is nothing to judge" : "This page cannot be read", meaning: UNREADABLE[status.why] };
    case "failed":
      return { symbol: "!", headline: "This page was not judged", meaning: didNotWork(status.message) };
    case "scanning":
    case "done":
      return accountOfScan(status);
  }
}

function showCounts(summary: Summary | undefined): void {
  const rows = summary
    ? [
        { kind: "is-flagged", name: "AI-like, in whole or in part", n: summary.flagged },
        { kind: "is-human", name: VERDICTS.human.label, n: summary.human },
        { kind: "is-borderline", name: VERDICTS.inconclusive.label, n: summary.borderline },
        ...summary.unjudged.map(({ reason, count }) => ({ kind: "is-unjudged", name: notJudged(reason), n: count })),
      ].filter(({ n }) => n > 0)
    : [];
  const bars = rows.map(({ kind, n }) => {
    const bar = element("span", kind);
    bar.style.flex = String(n);
    return bar;
  });
  part("meter").replaceChildren(...bars);
  part("counts").replaceChildren(...rows.map(({ kind, name, n }) => element("div", kind, element("dt", "", name), element("dd", "", count(n)))));
  part("meter").hidden = part("counts").hidden = rows.length === 0;
}

function showPassages({ state, nPassages, current }: Progress): void {
  part("previous").hidden = part("next").hidden = nPassages === 0;
  const none = state === "done" ? "Nothing highlighted" : "No highlights yet";
  const all = nPassages === 0 ? none : counted(nPassages, "passage");
  say(part("position"), current < 0 ? all : `Passage ${count(current + 1)} of ${count(nPassages)}`);
}

export function showStatus(status: Status): void {
  const account = accountOf(status);
  const progress = "share" in status ? status : undefined;
  Object.assign(part("outcome").dataset, { state: status.state, verdict: account.verdict ?? "" });
  say(part("symbol"), account.symbol);
  say(part("headline"), account.headline);
  say(part("meaning"), account.meaning);
  say(part("chance"), account.chance ?? "");
  showCounts(account.summary);
  const bar = byId("progress", HTMLProgressElement);
  bar.hidden = status.state !== "scanning";
  const share = progress?.loading ? progress.loading.loaded / progress.loading.total : progress?.share;
  if (share) bar.value = share;
  else bar.removeAttribute("value");
  if (progress) showPassages(progress);
  part("passages").hidden = !progress;
  part("set-up").hidden = status.state !== "not-set-up";
  part("scan").hidden = status.state !== "off" && status.state !== "failed";
  part("choices").hidden = status.state === "not-set-up" || (status.state === "unreadable" && status.why !== "empty");
}
