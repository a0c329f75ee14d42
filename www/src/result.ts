// The result's section: the summary, and the text as passages or as tokens.

import type { Report, Score } from "twinlens";
import { byId } from "./dom.js";
import { passageMarks } from "./passages.js";
import { cut, type Range } from "./ranges.js";
import { showSummary } from "./summary.js";
import { TextView } from "./text-view.js";
import { TokenView } from "./token-view.js";

/**
 * Tokens are computed when they are looked at. A book's would stall the page and take much memory, so
 * past this length they come for one part at a time.
 */
const WHOLE_UNITS = 30_000;
const PART_UNITS = 3000;

/** Each resolves to nothing if the work is cancelled or fails. */
export interface TokenSource {
  whole(text: string): Promise<Report | undefined>;
  part(text: string): Promise<Score | undefined>;
}

export class Result {
  readonly #section = byId("result", HTMLElement);
  readonly #passages = new TextView(byId("passages", HTMLElement));
  readonly #tokens = new TokenView();
  readonly #tokensPanel = byId("tokens-panel", HTMLElement);
  readonly #previous = byId("previous-part", HTMLButtonElement);
  readonly #next = byId("next-part", HTMLButtonElement);
  readonly #source: TokenSource;
  #text = "";
  #parts: Range[] = [];
  #part = 0;
  #partIsRead = false;
  #busy = false;

  constructor(source: TokenSource) {
    this.#source = source;
    byId("show-passages", HTMLElement).addEventListener("click", () => this.#showTokens(false));
    byId("show-tokens", HTMLElement).addEventListener("click", () => this.#showTokens(true));
    this.#previous.addEventListener("click", () => this.#turnTo(this.#part - 1));
    this.#next.addEventListener("click", () => this.#turnTo(this.#part + 1));
  }

  /** Shows a text that is about to be read. */
  begin(text: string): void {
    this.#text = text;
    this.#parts = text.length <= WHOLE_UNITS ? [{ start: 0, end: text.length }] : cut(text, PART_UNITS);
    this.#passages.setText(text);
    this.#turnTo(0);
    showSummary(null);
    byId("parts", HTMLElement).hidden = this.#parts.length === 1;
    this.#section.hidden = false;
  }

  update(report: Report): void {
    showSummary(report);
    this.#passages.setMarks(passageMarks(report));
  }

  /** Moves the focus to the final verdict, unless the reader has gone on to something else. */
  finish(): void {
    if (document.activeElement?.matches("body, #check, #cancel")) {
      byId("verdict", HTMLElement).focus({ preventScroll: true });
    }
    this.#readPart();
  }

  /** Drops the text, and with it a provisional verdict, which must not be taken for a result. */
  clear(): void {
    this.begin("");
    this.#section.hidden = true;
  }

  /** While the models are at work, no other part is asked of them. */
  setBusy(busy: boolean): void {
    this.#busy = busy;
    this.#previous.disabled = busy || this.#part === 0;
    this.#next.disabled = busy || this.#part === this.#parts.length - 1;
  }

  #showTokens(shown: boolean): void {
    this.#tokensPanel.hidden = !shown;
    byId("passages-panel", HTMLElement).hidden = shown;
    byId("show-tokens", HTMLElement).setAttribute("aria-pressed", String(shown));
    byId("show-passages", HTMLElement).setAttribute("aria-pressed", String(!shown));
    this.#readPart();
  }

  #turnTo(part: number): void {
    this.#part = part;
    this.#partIsRead = this.#text === "";
    this.#tokens.setText(this.#partText());
    byId("part", HTMLElement).textContent = `Part ${part + 1} of ${this.#parts.length}`;
    this.setBusy(this.#busy);
    this.#readPart();
  }

  #partText(): string {
    const { start, end } = this.#parts[this.#part];
    return this.#text.slice(start, end);
  }

  #readPart(): void {
    if (this.#busy || this.#partIsRead || this.#tokensPanel.hidden) return;
    const reading = this.#parts.length > 1 ? this.#source.part(this.#partText()) : this.#source.whole(this.#text);
    void reading.then((read) => {
      if (!read?.tokens) return;
      this.#partIsRead = true;
      this.#tokens.setTokens(read.tokens);
      // The verdict is the same, and now has every method's score beside it.
      if ("verdict" in read) showSummary(read);
    });
  }
}
