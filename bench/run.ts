// Takes the measurements that `cargo xtask bench` asks for.

import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { serveSite } from "../tests/support/server.js";
import { measureMainThread } from "./main-thread.js";
import { measureMemory } from "./memory.js";
import { measureSpeed } from "./speed.js";

const { only, peer, rounds } = parseArgs({
  options: { only: { type: "string" }, peer: { type: "string" }, rounds: { type: "string" } },
}).values;

console.log(
  `${cpus()[0]?.model}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)} at the start`,
);
const site = await serveSite();
try {
  if (peer) await measureSpeed(site.url, peer, Number(rounds));
  if (!only || only === "memory") await measureMemory(site.url);
  if (!only || only === "page") await measureMainThread(site.url);
} finally {
  await site.close();
}
