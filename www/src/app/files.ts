// Stores the app's own files for the service worker. The page does it, since browsers end a service worker
// in the middle of a slow download, and since the page knows when the models need the network more.

import { hasRelaxedSimd } from "../../../pkg/src/simd.js";
import { inventory, PLACE, type Inventory } from "./build.js";
import { cacheName, inventoryUrl, storedBuilds, storedFile, type Place } from "./layout.js";

export interface AppFiles {
  /** Those of all stored builds. */
  bytes: number;
  /** Whether this build would load, with all that it loads later, without a network. */
  isWhole: boolean;
}

let storing: { controller: AbortController; done: Promise<void> } | undefined;

/** Of a WebAssembly module that comes in two forms, a browser runs one. */
function neededOf({ files }: Inventory): Inventory["files"] {
  const [own, other] = hasRelaxedSimd() ? ["-relaxed.", "-simd."] : ["-simd.", "-relaxed."];
  const paths = new Set(files.map(({ path }) => path));
  return files.filter(({ path }) => !path.includes(other) || !paths.has(path.replace(other, own)));
}

/** A redirect's response could not answer a navigation, so only the content and its type are kept. */
function put(cache: Cache, url: string, content: Blob): Promise<void> {
  const headers = { "content-type": content.type, "content-length": String(content.size) };
  return cache.put(url, new Response(content, { headers }));
}

async function download(url: string, init: RequestInit): Promise<Blob> {
  const response = await fetch(url, { ...init, priority: "low" });
  if (!response.ok) throw new Error(`${url} gives HTTP ${response.status}`);
  return response.blob();
}

async function storeFiles(place: Place, cache: Cache, list: Inventory, signal: AbortSignal): Promise<void> {
  const missing = [];
  for (const file of neededOf(list)) if (!(await cache.match(place.site + file.path))) missing.push(file);
  if (missing.length === 0) return;
  const hasher = new Worker(new URL("app/hash-worker.js", import.meta.url));
  const failed = new Promise<undefined>((resolve) => hasher.addEventListener("error", () => resolve(undefined)));
  try {
    for (const file of missing) {
      const url = place.site + file.path;
      // The HTTP cache has what the page has loaded already, but could hold an error page too.
      const content = await download(url, { cache: "no-cache", signal });
      hasher.postMessage(content);
      const answer = new Promise<MessageEvent<string>>((resolve) => hasher.addEventListener("message", resolve, { once: true }));
      const hash = await Promise.race([answer, failed]);
      if (!hash) throw new Error("the worker that verifies the files has failed");
      if (hash.data !== file.sha256) throw new Error(`${url} is not the file that was built`);
      await put(cache, url, content);
    }
  } finally {
    hasher.terminate();
  }
}

/** Hosts and their owners may edit a page, so in place of a hash it has to name this build. */
async function storeShell(place: Place, cache: Cache, list: Inventory, signal: AbortSignal): Promise<void> {
  for (const { path } of list.shell) {
    const content = await download(place.site + path, { cache: "no-store", signal });
    const isPage = path.endsWith(".html");
    const isOurs = isPage ? (await content.text()).includes(place.build) : !content.type.includes("html");
    if (!isOurs) throw new Error(`${path} is not of this build`);
    await put(cache, place.site + path, content);
  }
}

/** Every open tab holds its build's lock, and may yet load any of its files. */
async function dropOtherBuilds({ site, build }: Place): Promise<void> {
  for (const other of (await storedBuilds(site)).filter((other) => other.build !== build)) {
    const name = cacheName(other);
    await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && caches.delete(name));
  }
}

/**
 * `navigator.serviceWorker.ready` will not do: it never rejects, stays resolved for a worker that has been
 * removed, and resolves for that of an app in a folder above.
 */
function activated({ active, waiting, installing }: ServiceWorkerRegistration): Promise<ServiceWorker> {
  const worker = active ?? waiting ?? installing;
  return new Promise((resolve, reject) => {
    function look(): void {
      if (!worker || worker.state === "redundant") reject(new Error("the browser did not install the service worker"));
      else if (worker.state === "activated") resolve(worker);
    }
    worker?.addEventListener("statechange", look);
    look();
  });
}

async function store(place: Place, signal: AbortSignal): Promise<void> {
  const [list, cache] = [await inventory(), await caches.open(cacheName(place))];
  const worker = await activated(await navigator.serviceWorker.register(`${place.site}service-worker.js`));
  // A reload with Shift leaves the page without its worker, and so without the files that it loads late.
  if (navigator.serviceWorker.controller !== worker) worker.postMessage("claim");
  await storeFiles(place, cache, list, signal);
  await storeShell(place, cache, list, signal);
  await put(cache, inventoryUrl(place), new Blob([JSON.stringify(list)], { type: "application/json" }));
  // The host's pages name this build, so the others are not newer.
  await dropOtherBuilds(place);
}

/** False on plain http, and where the browser's settings refuse storage. */
async function canWorkOffline(): Promise<boolean> {
  try {
    await navigator.serviceWorker.getRegistration();
    await caches.keys();
    return PLACE !== undefined;
  } catch {
    return false;
  }
}

/** Keeps this build's files from being dropped while the page is open. */
export function holdFiles(): void {
  if (PLACE) navigator.locks?.request(cacheName(PLACE), { mode: "shared" }, () => new Promise(() => {})).catch(() => {});
}

export const isStoringFiles = (): boolean => storing !== undefined;

/** Stores what is missing, a file at a time. */
export function storeAppFiles(): Promise<void> {
  if (!PLACE) return Promise.resolve();
  const controller = new AbortController();
  storing ??= { controller, done: store(PLACE, controller.signal).finally(() => (storing = undefined)) };
  return storing.done;
}

/** What has been stored is kept for the next attempt. */
export function stopStoringFiles(): void {
  storing?.controller.abort();
}

/** An app in a folder above this one may have a worker too. */
async function ownWorker({ site }: Place): Promise<ServiceWorkerRegistration | undefined> {
  const registration = await navigator.serviceWorker.getRegistration(site);
  return registration?.scope === site ? registration : undefined;
}

export async function appFiles(): Promise<AppFiles | undefined> {
  const place = PLACE;
  if (!place || !(await canWorkOffline())) return undefined;
  let bytes = 0;
  for (const build of await storedBuilds(place.site)) {
    const responses = await (await caches.open(cacheName(build))).matchAll();
    for (const { headers } of responses) bytes += Number(headers.get("content-length"));
  }
  const list = await inventory().catch(() => undefined);
  if (!list || !(await ownWorker(place))?.active) return { bytes, isWhole: false };
  const urls = [inventoryUrl(place), ...[...list.shell, ...neededOf(list)].map(({ path }) => place.site + path)];
  return { bytes, isWhole: (await Promise.all(urls.map((url) => storedFile(place, url)))).every(Boolean) };
}

export async function removeAppFiles(): Promise<void> {
  if (!PLACE || !(await canWorkOffline())) return;
  stopStoringFiles();
  await storing?.done.catch(() => {});
  await (await ownWorker(PLACE))?.unregister();
  for (const place of await storedBuilds(PLACE.site)) await caches.delete(cacheName(place));
}
