// Where a build's files lie, on the host and in the browser. The page and the service worker share this.
//
// All but the pages and icons lies in `app/<build>/`, named by a hash of the whole build. So a URL there
// never changes its content, and no cache on the way can mix two builds.

/** Lists a build's files. It is stored last, so it also marks a cache as whole. */
const INVENTORY = "build.json";

/** A build, and the URL of the site that it belongs to. */
export interface Place {
  site: string;
  build: string;
}

/** The build that a URL lies in. */
export function placeOf(url: string): Place | undefined {
  const [, site, build] = /^([^?#]*\/)app\/([0-9a-f]{16})\//.exec(url) ?? [];
  return build ? { site, build } : undefined;
}

export const inventoryUrl = ({ site, build }: Place): string => `${site}app/${build}/${INVENTORY}`;

/** The site's URL is part of it, since every app on an origin sees the same caches. */
export const cacheName = ({ site, build }: Place): string => `twinlens-app-1 ${site} ${build}`;

/** The builds of this site that have a cache, oldest first. */
export async function storedBuilds(site: string): Promise<Place[]> {
  const prefix = cacheName({ site, build: "" });
  const names = (await caches.keys()).filter((name) => name.startsWith(prefix));
  return names.map((name) => ({ site, build: name.slice(prefix.length) }));
}

/** Unlike `caches.open`, this creates no cache. */
export function storedFile(place: Place, url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName: cacheName(place) });
}
