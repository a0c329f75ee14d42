// The float32 values from PyTorch that every backend is held to.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Score } from "twinlens";
import { ROOT } from "./paths.js";

export interface Reference {
  name: string;
  label: "human" | "machine";
  text: string;
  /** Starts with the added token 0. */
  ids: number[];
  /** For each token, the performer's surprise and the cross-entropy. */
  s: number[];
  H: number[];
}

const TOLERANCE = 0.02;

const read = (path: string): Reference[] => JSON.parse(readFileSync(path, "utf8")).texts;

export const MODEL_WRITTEN = read(join(ROOT, "tests/data/pair.json"));

/** The same format, with human texts, which the repository does not hold. */
export const OUTSIDE_FILE = join(ROOT, "../shared/reference/pair.json");

export const HUMAN = existsSync(OUTSIDE_FILE)
  ? read(OUTSIDE_FILE).filter(({ label }) => label === "human")
  : [];

const firstText = MODEL_WRITTEN[0];
const OPENING_TOKENS = 14;

/** One sentence. The models read from left to right, so its values are the first of its text's. */
export const OPENING: Reference = {
  ...firstText,
  name: `the opening of ${firstText.name}`,
  text: firstText.text.slice(0, firstText.text.indexOf(".") + 1),
  ids: firstText.ids.slice(0, OPENING_TOKENS + 1),
  s: firstText.s.slice(0, OPENING_TOKENS),
  H: firstText.H.slice(0, OPENING_TOKENS),
};

/** Holds a Binoculars score with tokens to its reference, and returns the error. */
export function assertMatches(score: Score, { name, ids, s, H }: Reference): number {
  const sum = (terms: number[]) => terms.reduce((a, b) => a + b);
  const expected = sum(s) / sum(H);
  assert.deepEqual(
    score.tokens?.map(({ id }) => id),
    ids.slice(1),
    `${name}: token ids`,
  );
  assert.equal(score.tokenCount, ids.length - 1);
  const error = Math.abs((score.value ?? NaN) - expected);
  assert.ok(error <= TOLERANCE, `${name}: Binoculars is ${score.value}, and ${expected} in float32`);
  return error;
}
