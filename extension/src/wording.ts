// What the extension says about a whole page. A report brings its own words.

import type { Reason, Report, Summary, Verdict } from "twinlens";
import { count, oneIn, portion, REASONS, VERDICTS } from "../../www/src/wording.js";
import type { Progress, Status, Unreadable } from "./messages.js";

export const MOSTLY_UNJUDGED = "Most of this page was not judged";

const PASTE = "Copy the text, and paste it into the full report.";

export const UNREADABLE: Record<Unreadable, string> = {
  browser: `The browser lets no extension read this page, as with its own pages, its store and its PDF viewer. ${PASTE}`,
  file: `The browser keeps local files from an extension, unless you allow them in its list of extensions. ${PASTE}`,
  pdf: `The browser’s PDF viewer shows its text to no extension. ${PASTE}`,
  canvas: `This page draws its text as a picture, as Google Docs does. ${PASTE}`,
  empty: "There is no running prose here. Menus, code and text fields are not read. To check a field, select its text and choose “Check selection”.",
};

export const notJudged = (reason: Reason): string => `Not judged: ${REASONS[reason].toLowerCase()}`;

export function label({ verdict, reason }: Report): string {
  return reason && reason !== "borderline" ? notJudged(reason) : VERDICTS[verdict].label;
}

const noun = ({ nTexts, nPosts }: Progress, n: number): string => (nPosts === nTexts ? "post" : "text") + (n === 1 ? "" : "s");

/** Whether a page without flags says anything about who wrote it. */
const isTelling = ({ humanShare }: Summary): boolean => humanShare > 0.5;

/** A page of several texts in one line, and the verdict whose colour and symbol it takes. */
export function overall(progress: Progress, summary: Summary): { verdict: Verdict; headline: string } {
  const { flagged, judged, mostlyUnjudged } = summary;
  if (flagged > 0) {
    const headline = `${count(flagged)} ${noun(progress, flagged)} ${flagged === 1 ? "has" : "have"} AI-like writing`;
    return { verdict: flagged === judged && !mostlyUnjudged ? "machine" : "mixed", headline };
  }
  if (mostlyUnjudged) return { verdict: "inconclusive", headline: MOSTLY_UNJUDGED };
  if (!isTelling(summary)) return { verdict: "inconclusive", headline: "There is no clear answer" };
  return { verdict: 2 * judged > progress.nTexts ? "human" : "inconclusive", headline: "Nothing that was judged reads like AI writing" };
}

export function coverage(progress: Progress, { judged, flagged, machineShare, mostlyUnjudged }: Summary): string {
  const counted = `Judged ${count(judged)} of ${count(progress.nTexts)} ${noun(progress, progress.nTexts)}.`;
  const share = flagged > 0 && machineShare !== null ? ` ${portion(machineShare)} of the judged text is AI-like.` : "";
  const isPartial = mostlyUnjudged || judged < progress.nTexts;
  return counted + share + (isPartial ? " What is not highlighted may still be AI writing." : "");
}

export function chance({ postRate }: Progress, { judged, chanceSentence }: Summary): string {
  return (postRate && judged > 0 ? `Posts are judged at the strictest rate, ${oneIn(postRate)}. ` : "") + chanceSentence;
}

/** The toolbar button's badge. It never shows a share of a page that went mostly unjudged. */
export function badge(status: Status): { text: string; title: string; isFlagged?: boolean } {
  switch (status.state) {
    case "off":
    case "not-set-up":
      return { text: "", title: "" };
    case "unreadable":
      return { text: "–", title: "twinlens cannot read this page" };
    case "failed":
      return { text: "!", title: `twinlens: ${status.message}` };
    case "scanning":
    case "done": {
      const { summary, share } = status;
      if (status.state === "scanning" || !summary) {
        const done = Math.min(99, Math.floor(share * 100));
        return { text: `${done || ""}…`, title: `twinlens has read ${done}% of this page` };
      }
      const title = `twinlens: ${coverage(status, summary)}`;
      if (summary.flagged === 0) return { text: isTelling(summary) ? "0%" : "?", title };
      const text = summary.mostlyUnjudged ? String(summary.flagged) : portion(summary.machineShare ?? 0);
      return { text, title, isFlagged: true };
    }
  }
}
