// Keeps a worker's garbage small. Chromium holds a copy of every message and stored response until
// the collector runs, and does not count those copies as a reason to run it.

const GARBAGE_BYTES = 2_000_000;
/** More than V8 lets buffers grow by before it collects. */
const PRESSURE_BYTES = 80_000_000;

let garbage = 0;
const pressure: ArrayBuffer[] = [];

/** Counts bytes that have passed through this worker, and now and then provokes a collection. */
export function discarded(nBytes: number): void {
  garbage += nBytes;
  if (garbage < GARBAGE_BYTES) return;
  garbage = 0;
  try {
    // It is never written to, so it takes address space and no memory.
    pressure[0] = new ArrayBuffer(PRESSURE_BYTES);
  } catch {
    // Without that much address space, the collector has run already.
  }
  pressure.pop();
}
