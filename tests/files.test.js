// Reading files through the package. What each format gives is tested in crates/documents.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { crc32, deflateSync } from "node:zlib";
import { readFiles } from "twinlens";
import { ROOT } from "./support/paths.ts";

const DATA = join(ROOT, "crates/documents/tests/data");

/** Stores each member as it is. */
function zip(members) {
  const numbers = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const [entries, directory] = [[], []];
  for (const [name, content] of Object.entries(members)) {
    const bytes = Buffer.from(content);
    const about = Buffer.concat([Buffer.from([10, 0]), numbers(0, 0, crc32(bytes), bytes.length, bytes.length, name.length)]);
    const offset = numbers(Buffer.concat(entries).length);
    directory.push(Buffer.from("PK\x01\x02\n\0"), about, Buffer.alloc(10), offset, Buffer.from(name));
    entries.push(Buffer.from("PK\x03\x04"), about, Buffer.from(name), bytes);
  }
  const [body, list] = [Buffer.concat(entries), Buffer.concat(directory)];
  const end = numbers(0, Object.keys(members).length * 0x10001, list.length, body.length);
  return Buffer.concat([body, list, Buffer.from("PK\x05\x06"), end, Buffer.alloc(2)]);
}

async function outcomesOf(entries) {
  const outcomes = [];
  for await (const { name, text, error } of entries) outcomes.push(`${basename(name)}: ${error?.code ?? text.slice(0, 18)}`);
  return outcomes;
}

test("a folder gives each document's text or its fault", async () => {
  assert.deepEqual(await outcomesOf(readFiles(DATA)), [
    "essay.docx: The harbour office",
    "essay.fodt: unsupported-file",
    "essay.html: The harbour office",
    "essay.odt: The harbour office",
    "essay.pdf: The harbour office",
    "locked.pdf: locked-file",
    "restricted.pdf: The harbour office",
  ]);
});

test("a table is read no further than its rows are taken", async () => {
  const file = new File(["id;Q1\r\n", `7;${"word ".repeat(200)}\r\n`.repeat(10_000)], "a.csv");
  let furthest = 0;
  const slice = file.slice.bind(file);
  file.slice = (start, end) => slice(start, (furthest = end));
  const rows = readFiles(file, { column: "Q1" });
  const { value } = await rows.next();
  assert.deepEqual(value, { name: "a.csv:2", id: "7", text: "word ".repeat(200) });
  assert.ok(furthest > 0 && furthest < file.size / 4);
  assert.equal((await outcomesOf(rows)).length, 9999);
});

test("a document that hangs the reader costs only itself, even in a zip in a zip", async () => {
  // Within what a file of its size may unpack to, but 300 million operators.
  const stream = (keys, text) => {
    const packed = deflateSync(text);
    return [`<< ${keys} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n`, packed, "\nendstream"];
  };
  const objects = [
    ["<< /Type /Catalog /Pages 2 0 R >>"],
    ["<< /Type /Pages /Kids [3 0 R] >>"],
    ["<< /Type /Page /Contents 4 0 R /Resources << /XObject << /F 5 0 R >> >> >>"],
    stream("", "/F Do ".repeat(300)),
    stream("/Subtype /Form", "T* ".repeat(1_000_000)),
    [`(${"x".repeat(8_000_000)})`],
  ];
  const parts = objects.flatMap((object, i) => [`${i + 1} 0 obj\n`, ...object, "\nendobj\n"]);
  const slow = Buffer.concat(["%PDF-1.7\n", ...parts, "trailer << /Root 1 0 R >>\n%%EOF"].map((part) => Buffer.from(part)));
  const inner = zip({ "b.txt": "Before", "slow.pdf": slow, "c.txt": "After" });
  const file = new File([zip({ "a.txt": "First", "in.zip": inner, "d.odt": readFileSync(join(DATA, "essay.odt")) })], "z.zip");
  assert.deepEqual(await outcomesOf(readFiles(file, { timeout: 2000 })), [
    "a.txt: First",
    "b.txt: Before",
    "slow.pdf: unreadable-file",
    "c.txt: After",
    "d.odt: The harbour office",
  ]);
});

test("a PDF that the parser would unpack without end costs only itself", async () => {
  const members = { "bomb.pdf": readFileSync(join(ROOT, "tests/data/pdf-bomb.bin")), "essay.pdf": readFileSync(join(DATA, "essay.pdf")) };
  assert.deepEqual(await outcomesOf(readFiles(new File([zip(members)], "z.zip"))), ["bomb.pdf: unreadable-file", "essay.pdf: The harbour office"]);
  assert.ok(process.resourceUsage().maxRSS < 1_500_000, "uncapped, it takes 2 GB");
});
