// Brings the rest of the models into storage while the detector is idle, in a worker that ends with the job.

import type { Build } from "./build.js";
import { Crew } from "./crew.js";
import type { LoadProgress } from "./generated/types.js";

/** A first call that comes within this time has the network and the cores to itself. */
const IDLE_MS = 1000;

export class Prefetch {
  readonly #build: Build;
  readonly #source: object;
  #crew: Crew | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #nCalls = 0;
  #isOver = false;

  constructor(build: Build, source: object) {
    this.#build = build;
    this.#source = source;
  }

  /** Holds the start back until a call is over. */
  after<T>(call: Promise<T>): Promise<T> {
    this.#nCalls++;
    clearTimeout(this.#timer);
    return call.finally(() => {
      if (--this.#nCalls === 0 && !this.#isOver) this.#timer = setTimeout(() => this.#start(), IDLE_MS);
    });
  }

  /** Makes way while the detector itself is downloading, which would fetch the same files. */
  hear({ downloading }: LoadProgress): void {
    if (downloading) this.#stop();
  }

  end(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
    this.#stop();
  }

  #start(): void {
    if (this.#crew) return;
    const crew = (this.#crew = new Crew(this.#build));
    // A failure is nobody's concern until a call needs those files, and meets it again.
    crew.call({ kind: "fill-cache" }, this.#source, {}).then(
      () => this.end(),
      () => this.#crew === crew && this.#stop(),
    );
  }

  #stop(): void {
    this.#crew?.end();
    this.#crew = undefined;
  }
}
