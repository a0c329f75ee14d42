// What the CLI does past its limits, under caps on memory and time, and how it grows below them. It needs Linux's
// prlimit, GNU time and Python.

import { ok } from "node:assert";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { BUNDLE, CLI, ROOT } from "../tests/support/paths.js";
import { longText } from "../tests/support/texts.js";
import { inScratchFolder } from "./recombined.js";

const CAPS = ["--data=500000000", "--cpu=10"];
const SIZES = { "100 kB": 100_000, "1 MB": 1_000_000 };

interface Usage {
  status: number | null;
  message: string;
  cpuSeconds: number;
  megabytes: number;
}

function run(folder: string, words: string[], caps: string[] = []): Usage {
  const timed = ["time", "--quiet", "--format=%U %S %M", "--output=usage", CLI, ...words];
  const { status, stderr } = spawnSync("prlimit", [...caps, ...timed], {
    cwd: folder,
    env: { ...process.env, TWINLENS_MODELS: BUNDLE },
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [user, system, kibibytes] = readFileSync(join(folder, "usage"), "utf8").split(" ").map(Number);
  const message = stderr.trim().split("\n")[0];
  return { status, message, cpuSeconds: Number((user + system).toFixed(2)), megabytes: Math.round(kibibytes * 0.001024) };
}

/** Adds an entry to an archive, which holds a file's bytes so many times. */
const ZIP = `
import sys, zipfile
path, name, source, times = sys.argv[1:]
content = open(source, "rb").read()
with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive, archive.open(name, "w") as entry:
    for _ in range(int(times)): entry.write(content)`;

/** Makes the files that are past a limit, and says what each is. */
function oversized(folder: string): Record<string, string> {
  const write = (name: string, content: string | Buffer): void => writeFileSync(join(folder, name), content);
  const zip = (...words: string[]): unknown => execFileSync("python3", ["-c", ZIP, ...words], { cwd: folder });
  const megabyte = "word ".repeat(200_000);
  const inflating = (opening: string): Buffer => Buffer.concat([gzipSync(opening), ...Array<Buffer>(2000).fill(gzipSync(megabyte))]);
  write("megabyte", megabyte);
  write("long.txt", `${megabyte.repeat(4)}.`);
  for (const [name, opening] of Object.entries({ "huge.txt": megabyte, "huge.pdf": "%PDF-1.7\n" })) {
    write(name, opening);
    truncateSync(join(folder, name), 5e9);
  }
  write("bomb.txt.gz", inflating(""));
  write("bomb.jsonl.gz", inflating('{"text": "'));
  write("bomb.pdf", readFileSync(join(ROOT, "tests/data/pdf-bomb.bin")));
  zip("bomb.zip", "essay.txt", "megabyte", "1000");
  write("links", '<Relationships><Relationship Type="a/officeDocument" Target="word/document.xml"/></Relationships>');
  for (const name of ["[Content_Types].xml", "_rels/.rels"]) zip("bomb.docx", name, "links", "1");
  zip("bomb.docx", "word/document.xml", "megabyte", "1000");
  for (let depth = 1; depth <= 20; depth++) zip(`nested-${depth}.zip`, "a.zip", depth > 1 ? `nested-${depth - 1}.zip` : "megabyte", "1");
  return {
    "long.txt": "A text one byte too long",
    "huge.txt": "A text of 5 GB",
    "huge.pdf": "A PDF of 5 GB",
    "bomb.txt.gz": "A gzipped text of 2 GB",
    "bomb.jsonl.gz": "A gzipped JSONL line of 2 GB",
    "bomb.zip": "A zipped text of 1 GB",
    "bomb.docx": "A DOCX that inflates to 1 GB",
    "bomb.pdf": "An encrypted PDF whose table of objects inflates to 5 GB",
    "nested-20.zip": "Archives 20 deep",
  };
}

export function measureRefusals(): void {
  inScratchFolder((folder) => {
    const refusal = ([file, name]: [string, string]): [string, object] => {
      const { status, ...usage } = run(folder, ["check", file], CAPS);
      ok(status === 2 && usage.message.includes(" over "), `${name} ended with status ${status}: ${usage.message}`);
      return [name, usage];
    };
    console.log("\nRefusals: `twinlens check` within 500 MB and 10 s of CPU time");
    console.table(Object.fromEntries(Object.entries(oversized(folder)).map(refusal)));
  });
}

export function measureGrowth(commands = ["style", "watermark detect --tokens --json", "check --device cpu"]): void {
  const prose = longText(250_000);
  const shapes = {
    "prose": prose,
    "no spaces": prose.replace(/\W/g, ""),
    "no sentence ends": prose.toLowerCase().replace(/\W+/g, " "),
    "one character": "a".repeat(prose.length),
  };
  inScratchFolder((folder) => {
    const rows: Record<string, Record<string, string>> = {};
    for (const command of commands) {
      for (const [shape, text] of Object.entries(shapes)) {
        const cell = ([size, length]: [string, number]): [string, string] => {
          writeFileSync(join(folder, "text.txt"), text.slice(0, length));
          const { status, message, cpuSeconds, megabytes } = run(folder, [...command.split(" "), "text.txt"]);
          ok(status === 0 && text.length >= length, message);
          return [size, `${cpuSeconds} s, ${megabytes} MB`];
        };
        rows[`${command.split(" --")[0]}, ${shape}`] = Object.fromEntries(Object.entries(SIZES).map(cell));
      }
    }
    console.log("\nGrowth: CPU time and peak memory (target: in step with the size)");
    console.table(rows);
  });
}
