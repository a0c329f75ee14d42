// Files in, by a picker or a drop, and files out.

import { readFiles, type FailureEntry } from "twinlens";
import { showFailure, showFigures } from "../activity.js";
import { droppedFiles, onPicked, type Chosen } from "../choosing.js";
import { byId } from "../dom.js";
import { settings } from "../settings.js";
import { counted, countWords } from "../wording.js";
import { byName, nameOf, type Entry } from "./entry.js";

/** How long the main thread takes texts in at a stretch. */
const SLICE_MS = 10;

const pathOf = (file: File): string => file.webkitRelativePath || file.name;

/** The reader of files asks for a column's name, but cannot know where this page takes it. */
function failed({ name, error: { code, message } }: FailureEntry): Entry {
  const remedy = code === "invalid-argument" && message.includes("column") ? ". Settings takes the column’s name" : "";
  return { name, error: { code, message: message + remedy }, text: "", nWords: 0 };
}

/** Every text of the files, in the order of their names. A file that cannot be read is an entry too. */
export async function readEntries(chosen: Chosen[], signal: AbortSignal): Promise<Entry[]> {
  const files = chosen.filter((each) => each instanceof File).sort((a, b) => byName.compare(pathOf(a), pathOf(b)));
  const entries = chosen.flatMap((each) => (each instanceof File ? [] : [failed(each)]));
  let deadline = performance.now() + SLICE_MS;
  for await (const read of readFiles(files, { signal, column: settings.column || undefined })) {
    entries.push("error" in read ? failed(read) : { name: nameOf(read), text: read.text, nWords: countWords(read.text) });
    if (performance.now() < deadline) continue;
    showFigures(`${counted(entries.length, "text")} so far`);
    await new Promise((resolve) => setTimeout(resolve));
    deadline = performance.now() + SLICE_MS;
  }
  if (entries.length === 0) throw new Error("there is no text in those files; choose documents such as .docx, .pdf or .txt");
  return entries;
}

/** For a hidden file input, and the buttons that name it in `data-picks`. */
export function onFilesChosen(id: string, take: (files: File[]) => void): void {
  const input = byId(id, HTMLInputElement);
  for (const each of document.querySelectorAll(`[data-picks="${id}"]`)) each.addEventListener("click", () => input.click());
  onPicked(input, take);
}

/** The whole window takes a drop, since one that misses would make the browser leave the page for the file. */
export function onFilesDropped(take: (files: Chosen[]) => void): void {
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  const showTarget = (isShown: boolean): void => void document.body.classList.toggle("dropping", isShown);
  // A drop zone inside the page stops these events on their way up.
  for (const type of ["dragover", "dragleave", "drop"]) window.addEventListener(type, () => showTarget(false), true);
  window.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  window.addEventListener("drop", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    droppedFiles(event.dataTransfer).then(take, showFailure);
  });
}

let savedUrl = "";

export function save(file: Blob, name: string): void {
  // The browser may still be reading the last one, so it lives until the next.
  URL.revokeObjectURL(savedUrl);
  savedUrl = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href: savedUrl, download: name }).click();
}
