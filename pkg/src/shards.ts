// The message passing that the engine's `Workers` trait asks for.

import { discarded } from "./garbage.js";

type Bytes = Uint8Array<ArrayBuffer>;

export class Ports {
  readonly #ports: MessagePort[];
  readonly #replies: Bytes[] = [];
  #wake = (): void => {};
  #cancelled = false;

  constructor(ports: MessagePort[]) {
    this.#ports = ports;
    for (const port of ports) {
      port.addEventListener("message", ({ data }: MessageEvent<Bytes>) => {
        discarded(data.length);
        this.#replies.push(data);
        this.#wake();
      });
      port.start();
    }
  }

  get count(): number {
    return this.#ports.length;
  }

  /** While set, `receive` gives nothing, which ends the call under way. */
  set cancelled(cancelled: boolean) {
    this.#cancelled = cancelled;
    this.#wake();
  }

  send(worker: number, task: Bytes): void {
    this.#ports[worker].postMessage(task, [task.buffer]);
  }

  async receive(): Promise<Bytes | undefined> {
    while (!this.#cancelled && this.#replies.length === 0) {
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return this.#cancelled ? undefined : this.#replies.shift();
  }
}
