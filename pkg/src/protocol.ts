// What the page and its workers say to each other. Options, results and errors are JSON from Rust.

export type Call =
  | { kind: "status" }
  | { kind: "load"; ports: MessagePort[] }
  | { kind: "check"; texts: readonly string[] }
  | { kind: "score"; text: string; method: string };

export type ToWorker =
  /** Comes first. A worker with a port holds a share of the models; the one without coordinates. */
  | { kind: "start"; module: WebAssembly.Module; recipes: Record<string, string>; port?: MessagePort }
  | { kind: "call"; id: number; call: Call; options: string }
  | { kind: "cancel"; id: number };

export type Callback = "onProgress" | "onUpdate";

export type FromWorker =
  | { kind: "callback"; id: number; name: Callback; values: string }
  | { kind: "result"; id: number; value: string; engine: string | undefined }
  | { kind: "failure"; id: number; error: string };
