// The parts of the page that need no browser: its words, and how it cuts and marks a text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { passageMarks } from "../www/src/passages.ts";
import { cut } from "../www/src/ranges.ts";
import { CAUTIONS, meaning, rarity } from "../www/src/wording.ts";

test("the p-value is a frequency among human texts, and says what it is not", () => {
  const say = (pValue) => rarity({ verdict: "machine", reason: null, pValue });
  assert.match(say(0.0004), /about 1 in 2,500 looks/);
  assert.match(say(0.01), /about 1 in 100 looks/);
  assert.match(say(0.372), /about 37 in 100 look /);
  assert.match(say(1), /nearly all look /);
  assert.match(say(0.5), /not the chance that a person wrote this text/);
  assert.doesNotMatch(say(0), /∞|Infinity/);
  assert.equal(say(null), "");
});

test("a text that could not be judged gets no p-value", () => {
  assert.equal(rarity({ verdict: "inconclusive", reason: "too-short", pValue: 0.001 }), "");
  assert.match(rarity({ verdict: "inconclusive", reason: "borderline", pValue: 0.03 }), /3 in 100/);
});

test("a flag comes with its other causes", () => {
  for (const verdict of ["machine", "mixed"]) {
    assert.match(CAUTIONS[verdict], /evidence, never proof.*heavy editing or translation by AI/);
  }
  assert.match(meaning({ verdict: "mixed", machineShare: 0.404 }), /40%/);
});

test("a skipped range shows through a span, and a label stands where the kind changes", () => {
  const marks = passageMarks({
    spans: [
      { start: 0, end: 10, verdict: "human" },
      { start: 10, end: 20, verdict: "human" },
      { start: 20, end: 50, verdict: "machine" },
    ],
    skipped: [
      { start: 30, end: 40, reason: "code" },
      { start: 45, end: 60, reason: "quotation" },
    ],
  });
  assert.deepEqual(marks.map(Object.values), [
    [0, 10, "human", "Human-like"],
    [10, 20, "human", undefined],
    [20, 30, "machine", "AI-like"],
    [30, 40, "skipped", "Skipped: code"],
    [40, 45, "machine", "AI-like"],
    [45, 60, "skipped", "Skipped: quotation"],
  ]);
});

test("a text is cut at the best place near, and never inside a character", () => {
  const pieces = (text, size) => cut(text, size).map(({ start, end }) => text.slice(start, end));
  assert.deepEqual(pieces("", 4), []);
  assert.deepEqual(pieces("aaaaaa. b\ncc dd", 6), ["aaaaaa. b\n", "cc dd"]);
  assert.deepEqual(pieces("aaaaaa b. cc dd", 6), ["aaaaaa b. ", "cc dd"]);
  assert.deepEqual(pieces("a🎉🎉🎉", 2), ["a🎉", "🎉🎉"]);
});
