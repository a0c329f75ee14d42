// The peer's side of the benchmark: the same pair on onnxruntime-web, with a thread on every core.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

let sessions: InferenceSession[] = [];

/** Returns the milliseconds that it took. */
async function load(): Promise<number> {
  if (!crossOriginIsolated) throw new Error("without cross-origin isolation the peer has one thread");
  env.wasm.numThreads = navigator.hardwareConcurrency;
  const start = performance.now();
  const options = { executionProviders: ["wasm"], graphOptimizationLevel: "all" } as const;
  sessions = [
    await InferenceSession.create("observer.onnx", options),
    await InferenceSession.create("performer.onnx", options),
  ];
  return performance.now() - start;
}

/** Position i predicts `ids[i]`: token 0 goes in front, and the last token is not read. */
async function logitsOf(ids: number[]): Promise<Float32Array[]> {
  const input = new Tensor("int64", BigInt64Array.from([0, ...ids.slice(0, -1)], BigInt), [ids.length]);
  const logits: Float32Array[] = [];
  for (const session of sessions)
    logits.push((await session.run({ ids: input })).logits.data as Float32Array);
  return logits;
}

/** The milliseconds of the two runs alone, without tokenizing or turning logits into a score. */
async function time(ids: number[]): Promise<number> {
  const start = performance.now();
  await logitsOf(ids);
  return performance.now() - start;
}

function logSoftmax(logits: Float32Array): Float32Array {
  const max = logits.reduce((a, b) => Math.max(a, b));
  const logSum = max + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - max), 0));
  return logits.map((logit) => logit - logSum);
}

async function binoculars(ids: number[]): Promise<number> {
  const logits = await logitsOf(ids);
  const vocabulary = logits[0].length / ids.length;
  let [surprise, crossEntropy] = [0, 0];
  for (const [i, id] of ids.entries()) {
    const [logP, logQ] = logits.map((all) => logSoftmax(all.subarray(i * vocabulary, (i + 1) * vocabulary)));
    surprise -= logQ[id];
    crossEntropy -= logP.reduce((sum, value, j) => sum + Math.exp(value) * logQ[j], 0);
  }
  return surprise / crossEntropy;
}

const peer = { load, time, binoculars };

declare global {
  interface Window {
    peer: typeof peer;
  }
}

window.peer = peer;
