// The parts of the page that need no browser: how it orders texts, and how it cuts and marks a text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { frequency, joined, nameOf, ordered } from "../www/src/check/entry.ts";
import { levelsFrom } from "../www/src/check/sensitivity.ts";
import { passageMarks, withoutShared } from "../www/src/passages.ts";
import { cut } from "../www/src/ranges.ts";
import { machinePassages } from "../www/src/strip.ts";
import { TimeLeft } from "../www/src/time-left.ts";
import { countWords } from "../www/src/wording.ts";

test("a table puts what has no value last, whichever way it is sorted", () => {
  const entry = (name, verdict, reason, pValue) => ({ name, nWords: 9, report: { verdict, reason, pValue, machineShare: 0 } });
  const entries = [
    entry("10", "human", null, 0.5),
    { name: "9", nWords: 0, error: { code: "", message: "" } },
    entry("2", "inconclusive", "too-short", 0.001),
    { name: "1", nWords: 9 },
    entry("3", "machine", null, 0.01),
  ];
  const names = (...how) => ordered(entries, ...how).map((index) => entries[index].name).join();
  assert.equal(names("name", false), "1,2,3,9,10");
  assert.equal(names("result", false), "3,10,2,9,1");
  assert.equal(names("rarity", false), "3,10,9,2,1");
  assert.equal(names("rarity", true), "10,3,9,2,1");
  assert.deepEqual([0.0005, 1 / 124.6, 0.012, 0.372, 1].map(frequency), ["1 in 2,000", "1 in 130", "1 in 83", "37 in 100", "Nearly all"]);
});

test("the sensitivities begin at the strictest that a calibration supports", () => {
  const rates = (smallest) => levelsFrom(smallest).map(({ fpr }) => fpr);
  assert.deepEqual(rates(0.0005), [0.0005, 0.001, 0.01, 0.05]);
  assert.deepEqual(rates(0.005), [0.005, 0.01, 0.05]);
  assert.match(levelsFrom(0.005)[0].meaning, /1 in 200 /);
});

test("shared text is blanked in place, and a skipped range does not split a passage", () => {
  const skipped = [{ start: 0, end: 5, reason: "shared" }, { start: 6, end: 8, reason: "code" }];
  assert.equal(withoutShared("a🎉\nb cd", skipped), "   \n  cd");
  const marks = ["machine", "skipped", "machine", "human", "machine"].map((className, i) => ({ start: i, end: i + 1, className }));
  assert.deepEqual(machinePassages(marks), [{ start: 0, end: 3 }, { start: 4, end: 5 }]);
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

test("the time left follows the recent speed, and is not guessed too early", () => {
  const left = new TimeLeft();
  assert.equal(left.after(0, 1000, 0), "");
  assert.equal(left.after(10, 1000, 1000), "");
  assert.equal(left.after(20, 1000, 2000), ", about 2 minutes left");
  left.after(30, 1000, 20_000);
  assert.equal(left.after(530, 1000, 30_000), ", about 10 seconds left");
  assert.equal(left.after(1000, 1000, 40_000), "");
});

test("a late file replaces only itself or its failure, and no two rows have one name", () => {
  const [first, second, broken] = [{ name: "a", text: "one" }, { name: "a", text: "two" }, { name: "b", text: "", error: {} }];
  const rows = (...lists) => joined(...lists).map(({ name, text }) => `${name}=${text}`);
  assert.deepEqual(rows([first, broken], [first, { name: "b", text: "mended" }]), ["a=one", "b=mended"]);
  assert.deepEqual(rows(joined([first], [second]), [second]), ["a=one", "a (2)=two"]);
  assert.deepEqual(["Ann", 0, undefined].map((id) => nameOf({ name: "a.csv:2", id })), ["a.csv:2 (Ann)", "a.csv:2 (0)", "a.csv:2"]);
});

test("words are counted as the exports count them", () => {
  assert.deepEqual(["", " - * ", "a touch—hay fever, I’d say", "今天天气很好。", "用 Rust 写的程序"].map(countWords), [0, 0, 6, 3, 4]);
});
