// `cargo install`, from a git URL and from the crates as a registry would hold them. Both take the committed files.
// With an empty folder as CARGO_TARGET_DIR, they share the libraries' builds. From a used one, cargo may take stale
// builds of our own crates.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { fromXtask, ROOT } from "../support/paths.ts";
import { MODEL_WRITTEN } from "../support/reference.ts";

/** What crates.io takes. */
const LARGEST_CRATE = 10_000_000;

const outside = mkdtempSync(join(tmpdir(), "twinlens-"));
after(() => rmSync(outside, { recursive: true }));

const run = (program, args, options) =>
  execFileSync(program, args, { cwd: outside, encoding: "utf8", stdio: ["pipe", "pipe", "inherit"], ...options });

/** As a new user does: with an empty cache, from the hub's own files. */
function assertChecks(prefix) {
  const env = { ...process.env, HF_ENDPOINT: fromXtask("TWINLENS_TEST_HUB"), TWINLENS_CACHE: join(prefix, "cache") };
  delete env.TWINLENS_MODELS;
  const line = run(join(prefix, "bin/twinlens"), ["check", "--json"], { env, input: MODEL_WRITTEN[0].text });
  assert.equal(JSON.parse(line).verdict, "machine");
}

test("from a git URL", () => {
  const prefix = join(outside, "from-git");
  run("cargo", ["install", "--locked", "--git", pathToFileURL(ROOT).href, "twinlens-cli", "--root", prefix]);
  assertChecks(prefix);
});

test("from the packaged crates alone", () => {
  const [clone, packed, unpacked, prefix] = ["clone", "packed", "unpacked", "from-crates"].map((name) => join(outside, name));
  run("git", ["clone", "--quiet", ROOT, clone]);
  const { packages } = JSON.parse(run("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: clone }));
  const published = packages.filter(({ publish }) => publish === null);
  const names = published.map(({ name }) => `--package=${name}`);
  run("cargo", ["package", "--no-verify", "--target-dir", packed, ...names], { cwd: clone });
  rmSync(clone, { recursive: true });

  mkdirSync(unpacked);
  const crates = readdirSync(join(packed, "package")).filter((name) => name.endsWith(".crate"));
  assert.equal(crates.length, published.length);
  for (const crate of crates.map((name) => join(packed, "package", name))) {
    assert.ok(statSync(crate).size < LARGEST_CRATE, crate);
    run("tar", ["-xzf", crate, "-C", unpacked]);
  }
  const folderOf = ({ name, version }) => join(unpacked, `${name}-${version}`);
  const cli = published.find(({ name }) => name === "twinlens-cli");
  // The patches stand in for the registry. Without --locked, the libraries are the newest, as for most users.
  const patches = published
    .filter((crate) => crate !== cli)
    .map((crate) => `--config=patch.crates-io.${crate.name}.path=${JSON.stringify(folderOf(crate))}`);
  run("cargo", ["install", "--path", folderOf(cli), "--root", prefix, ...patches]);
  assertChecks(prefix);
});
