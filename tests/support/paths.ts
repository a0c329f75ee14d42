// Where the things under test are.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const SITE = join(ROOT, "dist/site");
export const BUNDLE = join(SITE, "models");
export const CLI = join(ROOT, "target/release/twinlens");

/** A path that xtask finds and passes on. */
export function fromXtask(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set; run this through \`cargo xtask\``);
  return value;
}

/** The bundle's files, as its manifest lists them. */
export function bundleParts(): { name: string; size: number }[] {
  return JSON.parse(readFileSync(join(BUNDLE, "manifest.json"), "utf8")).parts;
}
