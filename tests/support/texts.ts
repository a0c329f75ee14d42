// Model-written texts of any length.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./paths.js";

export const ARTICLE = readFileSync(join(ROOT, "tests/data/article.txt"), "utf8").trim();

/** The article's words in a fixed random order, as sentences and paragraphs that never repeat. */
export function longText(nWords: number): string {
  const words = ARTICLE.toLowerCase().match(/[a-z]+/g) ?? [];
  let state = 1;
  const word = () => words[(state = (state * 48271) % 0x7fffffff) % words.length];
  const sentence = () => `The ${Array.from({ length: 19 }, word).join(" ")}.`;
  const paragraph = () => Array.from({ length: 5 }, sentence).join(" ");
  return Array.from({ length: Math.ceil(nWords / 100) }, paragraph).join("\n\n");
}
