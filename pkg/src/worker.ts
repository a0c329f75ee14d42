// A worker: either a share of the models, or the coordinator that answers the page.

import type * as Bindings from "./generated/simd/twinlens.js";
import { discarded } from "./garbage.js";
import { makeHost } from "./host.js";
import { Ports } from "./ports.js";
import type { Call, Callback, FromWorker, ToWorker } from "./protocol.js";

type Wasm = Pick<typeof Bindings, "status" | "Shard" | "Coordinator"> & {
  default(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
};

const post = (message: FromWorker): void => postMessage(message);

export function serve(wasm: Wasm): void {
  let host: object;
  let ports: Ports | undefined;
  let coordinator: Bindings.Coordinator | undefined;
  /** The ids of the calls that are neither over nor cancelled. */
  const wanted = new Set<number>();
  let running: number | undefined;

  let queue: Promise<unknown> = Promise.resolve();
  function enqueue(job: () => Promise<unknown>): void {
    queue = queue.then(job).catch(reportError);
  }
  // A trap in WebAssembly ends up here or above, and reaches the page as the worker's error.
  addEventListener("unhandledrejection", ({ reason }) => reportError(reason));

  function holdShare(port: MessagePort): void {
    const shard = new wasm.Shard(host);
    const reply = (bytes: Uint8Array<ArrayBuffer>): void => port.postMessage(bytes, [bytes.buffer]);
    port.addEventListener("message", ({ data }: MessageEvent<Uint8Array>) => {
      discarded(data.length);
      enqueue(() => shard.handle(data, reply));
    });
    port.start();
  }

  async function perform(id: number, call: Call, options: string): Promise<string> {
    const listener = (name: Callback, values: string): void => post({ kind: "callback", id, name, values });
    if (call.kind === "status") return wasm.status(host, options);
    if (call.kind === "load") {
      ports = new Ports(call.ports);
      coordinator = await wasm.Coordinator.load(host, ports, options, listener);
      return "null";
    }
    if (!ports || !coordinator) throw new Error("the models are not loaded");
    ports.cancelled = false;
    return call.kind === "check"
      ? coordinator.check([...call.texts], options, listener)
      : coordinator.score(call.text, call.method, options, listener);
  }

  async function answer(id: number, call: Call, options: string): Promise<void> {
    if (!wanted.has(id)) return;
    running = id;
    try {
      post({ kind: "result", id, value: await perform(id, call, options), engine: coordinator?.info() });
    } catch (error) {
      if (typeof error !== "string") throw error;
      post({ kind: "failure", id, error });
    }
    wanted.delete(id);
  }

  addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
    if (data.kind === "start") {
      host = makeHost(data.recipes);
      enqueue(() => wasm.default({ module_or_path: data.module }).then(() => data.port && holdShare(data.port)));
    } else if (data.kind === "call") {
      wanted.add(data.id);
      enqueue(() => answer(data.id, data.call, data.options));
    } else {
      wanted.delete(data.id);
      if (ports && running === data.id) ports.cancelled = true;
    }
  });
}
