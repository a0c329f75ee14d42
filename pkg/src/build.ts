// Chooses the WebAssembly build that this browser can run, and compiles it once.
// Bundlers find the package's files only where a URL is written out as it is here.

import { TwinlensError } from "./error.js";

export interface Build {
  module: WebAssembly.Module;
  recipes: Record<string, string>;
  spawn: () => Worker;
}

/** Whether a function is valid that applies `instruction` to two vectors. */
function knows(...instruction: number[]): boolean {
  const header = [0, 97, 115, 109, 1, 0, 0, 0, 1, 7, 1, 96, 2, 123, 123, 1, 123, 3, 2, 1, 0];
  const body = [0, 32, 0, 32, 1, ...instruction, 11];
  return WebAssembly.validate(new Uint8Array([...header, 10, body.length + 2, 1, body.length, ...body]));
}

const I8X16_ADD = [253, 110];
const RELAXED_DOT = [253, 146, 2];

async function compile(): Promise<Build> {
  if (typeof Worker === "undefined" || typeof WebAssembly === "undefined" || !knows(...I8X16_ADD)) {
    const message = "twinlens needs workers and WebAssembly SIMD; use a current browser, or the CLI";
    throw new TwinlensError("unsupported", message);
  }
  const relaxed = knows(...RELAXED_DOT);
  const url = relaxed
    ? new URL("./twinlens-relaxed.wasm", import.meta.url)
    : new URL("./twinlens-simd.wasm", import.meta.url);
  // Not streamed, since that needs a content type that not every host sends.
  const module = await fetch(url)
    .then((response) => (response.ok ? response.arrayBuffer() : Promise.reject(new Error(`HTTP ${response.status}`))))
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((cause: Error) => {
      const remedy = "serve it beside twinlens, and allow 'wasm-unsafe-eval' in any content security policy";
      throw new TwinlensError("download-failed", `cannot load ${url.href} (${cause.message}); ${remedy}`);
    });
  return {
    module,
    recipes: {
      "smollm2-135m": new URL("./smollm2-135m.recipe", import.meta.url).href,
      "smollm2-360m": new URL("./smollm2-360m.recipe", import.meta.url).href,
    },
    spawn: () =>
      relaxed
        ? new Worker(new URL("./worker-relaxed.js", import.meta.url), { type: "module" })
        : new Worker(new URL("./worker-simd.js", import.meta.url), { type: "module" }),
  };
}

let compiled: Promise<Build> | undefined;

export function build(): Promise<Build> {
  return (compiled ??= compile().catch((error: unknown) => {
    compiled = undefined;
    throw error;
  }));
}
