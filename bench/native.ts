// Tokens a second through both models natively: llama.cpp and the CLI, in turns.

import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { BUNDLE, CLI } from "../tests/support/paths.js";
import { median, rounded, sum } from "./figures.js";

const run = (program: string, words: string[]): string =>
  execFileSync(program, words, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });

/** With embeddings on, it computes the logits of every position. The best of its settings counts. */
function peerSpeed(llamaBench: string, models: string): number {
  const files = ["observer.gguf", "performer.gguf"].map((name) => join(models, name)).join();
  const settings = `-p 256 -n 0 -embd 1 -fa 0,1 -ngl 0 -nopo 0,1 -r 2 -o json -t ${availableParallelism()}`;
  const results: { model_filename: string; avg_ts: number }[] = JSON.parse(
    run(llamaBench, ["-m", files, ...settings.split(" ")]),
  );
  const best = (file: string) => Math.max(...results.filter((r) => r.model_filename === file).map((r) => r.avg_ts));
  return 1 / sum(files.split(",").map((file) => 1 / best(file)));
}

function ourSpeed(): number {
  const table = run(CLI, ["bench", "--device", "cpu", "--models", BUNDLE, "--rounds", "3"]);
  return Number(/ 256 tokens +(\d+)/.exec(table)?.[1]);
}

export function measureNative(llamaBench: string, models: string): void {
  const rounds = Array.from({ length: 3 }, () => ({ peer: peerSpeed(llamaBench, models), ours: ourSpeed() }));
  console.log("\nNative: tokens a second through both models, 256 tokens, all cores");
  console.table(rounds.map(({ peer, ours }) => ({ "llama.cpp Q8_0": Math.round(peer), twinlens: ours })));
  console.log(`Ratio: ${rounded(median(rounds.map(({ peer, ours }) => ours / peer)))}x (target: at least 2x)`);
}
