// Turns a report's spans and skipped ranges into marks over the text.

import type { Report } from "twinlens";
import { overlapping } from "./ranges.js";
import type { Mark } from "./text-view.js";
import { SKIP_LABELS, SPAN_LABELS } from "./wording.js";

/** A skipped range shows as skipped even inside a span. A label stands wherever the kind changes. */
export function passageMarks({ spans, skipped }: Pick<Report, "spans" | "skipped">): Mark[] {
  const marks: Mark[] = skipped.map(({ start, end, reason }) => ({
    start,
    end,
    className: "skipped",
    label: SKIP_LABELS[reason],
  }));
  for (const span of spans) {
    let start = span.start;
    for (const gap of [...overlapping(skipped, span), { start: span.end, end: span.end }]) {
      if (gap.start > start) {
        marks.push({ start, end: gap.start, className: span.verdict, label: SPAN_LABELS[span.verdict] });
      }
      start = gap.end;
    }
  }
  return marks
    .sort((a, b) => a.start - b.start)
    .map((mark, i) => (mark.label === marks[i - 1]?.label ? { ...mark, label: undefined } : mark));
}
