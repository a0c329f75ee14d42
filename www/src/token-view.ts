// A text with each token coloured by its GLTR band, and the evidence for the token in hand.

import type { Token } from "twinlens";
import { byId, element, facts } from "./dom.js";
import { TextView } from "./text-view.js";
import { count, rounded } from "./wording.js";

/** The last rank of each band but the fourth. */
const BAND_ENDS = [10, 100, 1000];

const INVITATION = "Point at a token, or focus the text and use the arrow keys, to see its evidence.";

export class TokenView {
  readonly #root = byId("tokens", HTMLElement);
  readonly #evidence = byId("evidence", HTMLElement);
  readonly #view = new TextView(this.#root);
  #text = "";
  #tokens: Token[] = [];
  #current = -1;

  constructor() {
    this.#root.addEventListener("pointerover", ({ target }) => {
      const start = target instanceof HTMLElement ? target.dataset.start : undefined;
      if (start) this.#select(this.#tokens.findIndex((token) => token.start === Number(start)));
    });
    this.#root.addEventListener("focus", () => this.#select(Math.max(this.#current, 0)));
    this.#root.addEventListener("keydown", (event) => {
      const index = this.#indexAfter(event.key);
      if (index === undefined) return;
      event.preventDefault();
      this.#select(index)?.scrollIntoView({ block: "nearest" });
    });
  }

  setText(text: string): void {
    this.#text = text;
    this.#tokens = [];
    this.#current = -1;
    this.#view.setText(text);
    this.#evidence.replaceChildren(element("p", "quiet", INVITATION));
  }

  setTokens(tokens: readonly Token[]): void {
    this.#tokens = tokens.filter(({ start, end }) => end > start);
    this.#view.setMarks(
      this.#tokens.map(({ start, end, rank }) => ({
        start,
        end,
        className: `band-${BAND_ENDS.filter((last) => rank > last).length}`,
      })),
    );
  }

  #indexAfter(key: string): number | undefined {
    const moves: Record<string, number> = {
      ArrowLeft: this.#current - 1,
      ArrowRight: this.#current + 1,
      Home: 0,
      End: this.#tokens.length - 1,
    };
    return moves[key];
  }

  #select(index: number): Element | null {
    const token = this.#tokens[index];
    if (!token) return null;
    this.#current = index;
    this.#root.querySelector(".current")?.classList.remove("current");
    const node = this.#root.querySelector(`[data-start="${token.start}"]`);
    node?.classList.add("current");

    const chance = (surprise: number) => {
      const percent = 100 * Math.exp(-surprise);
      return percent < 0.001 ? "under 0.001%" : `${rounded(percent)}% likely`;
    };
    const shown = this.#text.slice(token.start, token.end).replaceAll(" ", "␣").replace(/\r?\n/g, "↵");
    const entries = facts([
      { name: "Token", value: shown },
      { name: "Place", value: count(token.rank) },
      { name: "Base model", value: chance(token.observerSurprise) },
      { name: "Chat model", value: chance(token.performerSurprise) },
      {
        name: "Surprise / expected",
        value: `${rounded(token.performerSurprise)} / ${rounded(token.crossEntropy)}`,
      },
    ]);
    this.#evidence.replaceChildren(element("dl", "", ...entries));
    return node;
  }
}
