// A text with each token coloured by its surprise or its rank, and the evidence for the token in hand.

import type { Token } from "twinlens";
import { element, facts, legend, make, Switch } from "./dom.js";
import { overlapping } from "./ranges.js";
import { TextView, type Mark } from "./text-view.js";
import { count, rounded } from "./wording.js";

/** The last rank of each of GLTR's bands but the fourth. */
const BAND_ENDS = [10, 100, 1000];
/** Where the heat steps up, in nats by which a token is less surprising than expected. */
const HEAT_STEPS = [-4, -1.5, 1.5, 3];

const INVITATION = "Point at a token, or focus the text and use the arrow keys, to see its evidence.";

/** A token has both classes, so a change of colouring draws nothing again. */
function tokenClasses({ rank, crossEntropy, performerSurprise }: Token): string {
  const above = (steps: number[], value: number): number => steps.filter((step) => value > step).length;
  return `band-${above(BAND_ENDS, rank)} heat-${above(HEAT_STEPS, crossEntropy - performerSurprise)}`;
}

function key(colours: string, words: string, names: Record<string, string>): HTMLElement {
  const intro = `A token is a word or a piece of one. ${words} No single token shows who wrote it.`;
  return make("div", { "data-key": colours }, element("p", "quiet", intro), legend(names));
}

export class TokenView {
  readonly #root = make("div", {
    id: "tokens",
    class: "text",
    translate: "no",
    tabindex: 0,
    role: "group",
    "aria-label": "Tokens. The left and right arrow keys move between them.",
  });
  readonly #evidence = make("div", { id: "evidence", class: "evidence", translate: "no", "aria-live": "polite" });
  readonly #view = new TextView(this.#root);
  readonly node: HTMLElement;
  #text = "";
  #tokens: Token[] = [];
  #current = -1;

  /** `extras` stand above the text. */
  constructor(...extras: HTMLElement[]) {
    const colours = new Switch("How the tokens are coloured", { heat: "Heat map", ranks: "Rank colours" }, (choice) => {
      this.node.dataset.colours = choice;
    });
    this.node = make(
      "div",
      { class: "card token-view", "data-colours": "heat" },
      element("div", "card-head", element("h3", "", "Token by token"), colours.node),
      key("heat", "The warmer it is, the less it surprised the models, against what they expected there.", {
        "heat-0": "Very surprising",
        "heat-1": "Surprising",
        "heat-2": "As expected",
        "heat-3": "Predictable",
        "heat-4": "Very predictable",
      }),
      key("ranks", "Its colour is its place among the model’s guesses, and AI writing tends to keep to the first ten.", {
        "band-0": "First 10",
        "band-1": "First 100",
        "band-2": "First 1,000",
        "band-3": "Less likely",
      }),
      ...extras,
      this.#root,
      this.#evidence,
    );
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
    this.#evidence.hidden = true;
  }

  /** What the verdict has skipped stays marked so, and gets no colours. */
  setTokens(tokens: readonly Token[], skipped: readonly Mark[]): void {
    this.#tokens = tokens.filter((token) => token.end > token.start && overlapping(skipped, token).length === 0);
    const marks = this.#tokens.map((token) => ({ start: token.start, end: token.end, className: tokenClasses(token) }));
    this.#view.setMarks([...marks, ...skipped].sort((a, b) => a.start - b.start));
    this.#evidence.replaceChildren(element("p", "quiet", INVITATION));
    this.#evidence.hidden = this.#tokens.length === 0;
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
