// Figures as the page writes them, and the fixed phrases that it shares with the CLI and the exports.

import type { ErrorRate, Method, Reason, SkipReason, Verdict } from "twinlens";
import phrases from "../../crates/core/wording.json" with { type: "json" };

export const VERDICTS: Record<Verdict, { label: string; symbol: string }> = phrases.verdicts;
export const REASONS: Record<Reason, string> = phrases.reasons;
export const SKIPS: Record<SkipReason, { label: string; why: string }> = phrases.skips;
export const METHODS: Record<Method | "head", { name: string; hint: string; measures: string }> = phrases.methods;
export const { sensitivity: SENSITIVITIES, advice: ADVICE } = phrases;

export const NEVER_PROOF = "A result is evidence, never proof. Do not use it as the only ground for a decision about a person.";

const LOCALE = "en";

function formatter(options: Intl.NumberFormatOptions): (value: number) => string {
  const format = new Intl.NumberFormat(LOCALE, options);
  return (value) => format.format(value);
}

export const count = formatter({});
export const rounded = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent" });
export const twoDigits = formatter({ maximumSignificantDigits: 2 });

/** Little is not rounded to nothing. */
export const portion = (share: number): string => (share > 0 && share < 0.01 ? "<1%" : percent(share));

/** Rounded in two steps, as `frequency` in crates/core/src/wording.rs is, so that a row and its report agree. */
export const oneIn = (rate: number): string => `1 in ${twoDigits(Math.round(1 / rate))}`;

export const counted = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function megabytes(bytes: number): string {
  return `${count(Math.ceil(bytes / 1e6))} MB`;
}

export const didNotWork = (cause: string): string => `That did not work: ${cause.replace(/\.$/, "")}.`;

export function errorLine(rate: ErrorRate | null | undefined): string {
  return rate?.summary ?? "How often this is wrong has not been measured with these models.";
}

export function languageName(code: string | null): string {
  return code === null ? "Unknown" : (new Intl.DisplayNames(LOCALE, { type: "language" }).of(code) ?? code);
}

const UNSPACED = String.raw`\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{323af}`;
const WORD = String.raw`(?=[\p{Alphabetic}\p{N}])(?:(?:[^ \n\t—${UNSPACED}]*[${UNSPACED}]){2}|[^ \n\t—]+)`;

/**
 * As `words_of_any_script` counts in Rust, which runs only in workers: this follows each keystroke, before any module
 * has loaded. Two characters of Chinese or Japanese make one.
 */
export function countWords(text: string): number {
  let n = 0;
  for (const word = new RegExp(WORD, "gu"); word.test(text);) n += 1;
  return n;
}
