// One text of a check, and how a table counts and orders such texts.

import type { FailureEntry, FileText, Report } from "twinlens";
import { count, oneIn } from "../wording.js";

export interface Entry {
  name: string;
  /** Empty if there is an error. */
  text: string;
  nWords: number;
  /** Who wrote a sample. */
  note?: string;
  /** Why a file gave no text. */
  error?: FailureEntry["error"];
  report?: Report;
}

/** A row's number alone does not say whose text it is. */
export function nameOf({ name, id = null }: FileText): string {
  return id === null || id === "" ? name : `${name} (${typeof id === "string" ? id : JSON.stringify(id)})`;
}

/**
 * A table's texts and late ones. A file that comes again, or a mended one that could not be read, takes the old
 * one's place. Another text of the same name may be another writer's, so it stays and is told apart.
 */
export function joined(earlier: readonly Entry[], late: readonly Entry[]): Entry[] {
  const entries = new Map<string, Entry>();
  for (const entry of [...earlier, ...late]) {
    let { name } = entry;
    for (let n = 2, other; (other = entries.get(name)) && !other.error && other.text !== entry.text; n++) name = `${entry.name} (${n})`;
    entries.set(name, { ...entry, name, report: undefined });
  }
  return [...entries.values()];
}

/** In the order of a table that is sorted by result. */
const STATES = ["machine", "mixed", "borderline", "human", "unjudged", "unread", "waiting"] as const;
export type State = (typeof STATES)[number];

export function stateOf({ error, report }: Entry): State {
  if (error) return "unread";
  if (!report) return "waiting";
  if (report.verdict !== "inconclusive") return report.verdict;
  return report.reason === "borderline" ? "borderline" : "unjudged";
}

/** A text that could not be judged may have figures, but they mean nothing. */
export const judged = (entry: Entry): Report | undefined => (stateOf(entry) === "unjudged" ? undefined : entry.report);

/** A p-value as a frequency among human texts, which is harder to misread than a percentage. */
export function frequency(pValue: number): string {
  if (pValue >= 0.995) return "Nearly all";
  return pValue >= 0.015 ? `${count(Math.round(100 * pValue))} in 100` : oneIn(pValue);
}

const NUMBERS = {
  result: (entry: Entry) => (entry.report || entry.error ? STATES.indexOf(stateOf(entry)) : undefined),
  share: (entry: Entry) => judged(entry)?.machineShare,
  rarity: (entry: Entry) => judged(entry)?.pValue ?? undefined,
  words: (entry: Entry) => (entry.error ? undefined : entry.nWords),
};

export type Column = "name" | keyof typeof NUMBERS;

export const byName = new Intl.Collator("en", { numeric: true });

/** The entries' indices in a column's order. Those without a value come last either way, and ties keep their order. */
export function ordered(entries: readonly Entry[], column: Column, isDescending: boolean): number[] {
  const [indices, sign] = [[...entries.keys()], isDescending ? -1 : 1];
  if (column === "name") return indices.sort((a, b) => sign * byName.compare(entries[a].name, entries[b].name));
  const keys = entries.map((entry) => sign * (NUMBERS[column](entry) ?? sign * Number.MAX_VALUE));
  return indices.sort((a, b) => keys[a] - keys[b]);
}
