// The browser's store of model files. Where it is missing, refused or full, nothing is kept.

import { discarded } from "./garbage.js";

const NAME = "twinlens-models-1";

/** Cache Storage wants a URL for a key. This one can never be fetched. */
const urlOf = (key: string): string => `https://twinlens.invalid/${key}`;

let opened: Promise<Cache> | undefined;

async function attempt<T>(use: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(await (opened ??= caches.open(NAME)));
  } catch {
    return undefined;
  }
}

let keys: Promise<Set<string> | undefined> | undefined;

/** One listing answers the questions of a moment, and is quicker than a hundred look-ups. */
export async function isCached(key: string): Promise<boolean> {
  keys ??= attempt(async (cache) => new Set((await cache.keys()).map(({ url }) => url))).finally(() =>
    setTimeout(() => (keys = undefined)),
  );
  return (await keys)?.has(urlOf(key)) ?? false;
}

export function cached(key: string): Promise<Uint8Array | undefined> {
  return attempt(async (cache) => {
    const response = await cache.match(urlOf(key));
    const bytes = response && new Uint8Array(await response.arrayBuffer());
    discarded(bytes?.length ?? 0);
    return bytes;
  });
}

export function cache(key: string, bytes: Uint8Array<ArrayBuffer>): Promise<true | undefined> {
  discarded(bytes.length);
  return attempt((cache) => cache.put(urlOf(key), new Response(bytes)).then(() => true as const));
}

export async function clear(): Promise<void> {
  await attempt(() => caches.delete(NAME));
  opened = undefined;
}
