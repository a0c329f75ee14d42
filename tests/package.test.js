// dist/twinlens.tgz, installed into an application of its own.

import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { build, createServer } from "vite";
import { launchChromium, open } from "./support/browsers.ts";
import { ROOT, SITE } from "./support/paths.ts";
import { assertMatches, MODEL_WRITTEN } from "./support/reference.ts";
import { folder, serve } from "./support/server.ts";

const app = realpathSync(mkdtempSync(join(tmpdir(), "twinlens-")));
after(() => rmSync(app, { recursive: true }));
cpSync(join(ROOT, "tests/consumer"), app, { recursive: true });
cpSync(join(ROOT, "dist/twinlens.tgz"), join(app, "twinlens.tgz"));
writeFileSync(join(app, "package.json"), JSON.stringify({ private: true, type: "module" }));
execSync("npm install --offline --no-audit --no-fund ./twinlens.tgz", { cwd: app });
const installed = join(app, "node_modules/twinlens");

const browser = await launchChromium();
after(() => browser.close());

/** Serves an application beside the site's bundle, and scores a text in it. */
async function assertWorks(t, handler, base = "/app/") {
  const server = await serve(base, handler, folder(SITE));
  const page = await open(browser, `${server.url}index.html`);
  t.after(() => Promise.all([page.close(), server.close()]));
  const reference = MODEL_WRITTEN[1];
  const score = await page.evaluate((text) => window.scoreOnce(text, "models/"), reference.text);
  assertMatches(score, reference);
}

test("it holds the licences, and no path of the machine that built it", () => {
  const names = readdirSync(installed);
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT", "README.md"]) assert.ok(names.includes(name), name);
  for (const entry of readdirSync(installed, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const bytes = readFileSync(join(entry.parentPath, entry.name));
    for (const path of [ROOT, join(homedir(), ".")])
      assert.ok(!bytes.includes(path), `${entry.name} names ${path}`);
  }
});

test("its declarations compile under strict settings", () => {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "usage.ts"];
  assert.equal(execFileSync(process.execPath, [tsc, ...flags], { cwd: app, encoding: "utf8" }), "");
});

test("it works without a bundler", (t) => assertWorks(t, folder(app)));

test("it works in a Vite build", async (t) => {
  await build({ root: app, base: "./", configFile: false, logLevel: "warn" });
  await assertWorks(t, folder(join(app, "dist")));
});

test("it works in Vite's development server", async (t) => {
  const vite = await createServer({
    root: app,
    appType: "mpa",
    configFile: false,
    logLevel: "warn",
    server: { middlewareMode: true, ws: false },
  });
  t.after(() => vite.close());
  const handler = (request, response, next) =>
    request.path.startsWith("/models/") ? next() : vite.middlewares(request, response, next);
  await assertWorks(t, handler, "/");
});
