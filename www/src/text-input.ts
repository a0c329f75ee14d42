// The box that takes the text. A browser lays out all of a text area at once, which stalls the page
// for a book, so a very long paste is held here and only its beginning is shown.

import { byId, make, part } from "./dom.js";
import { cut } from "./ranges.js";
import { counted, countWords } from "./wording.js";

const EDITABLE_UNITS = 30_000;
const PREVIEW_UNITS = 1000;
const HELD = "This text is too long to edit here, so only its beginning is shown. All of it is read.";

export class TextInput {
  readonly #area = byId("text", HTMLTextAreaElement);
  readonly #note = make("p", { id: "held", class: "quiet", hidden: true }, HELD);
  #held: string | null = null;

  constructor() {
    this.#area.after(this.#note);
    this.#area.addEventListener("input", () => this.#showLength());
    this.#area.addEventListener("paste", (event) => {
      const pasted = event.clipboardData?.getData("text/plain") ?? "";
      const { value, selectionStart, selectionEnd } = this.#area;
      const text =
        this.#held === null ? value.slice(0, selectionStart) + pasted + value.slice(selectionEnd) : pasted;
      if (pasted === "" || (this.#held === null && text.length <= EDITABLE_UNITS)) return;
      event.preventDefault();
      this.set(text);
    });
  }

  get text(): string {
    return this.#held ?? this.#area.value;
  }

  set(text: string): void {
    const hold = text.length > EDITABLE_UNITS;
    this.#held = hold ? text : null;
    this.#area.value = hold ? `${text.slice(0, cut(text, PREVIEW_UNITS)[0].end)}…` : text;
    this.#area.readOnly = hold;
    this.#area.focus();
    this.#note.hidden = !hold;
    this.#showLength();
  }

  #showLength(): void {
    const nWords = countWords(this.text);
    part("length").textContent = nWords ? counted(nWords, "word") : "";
  }
}
