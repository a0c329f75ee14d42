// Each method's score for a text, beside how human and machine texts score and how often it is wrong.

import { errorRates, type ErrorRate, type Method, type Report } from "twinlens";
import { button, element, make } from "./dom.js";
import { errorLine, METHODS, rounded, twoDigits } from "./wording.js";

type Name = keyof typeof METHODS;

/** Those that need a model of their own. */
const SLOWER = ["roberta", "phd", "detect-gpt"] as const satisfies Method[];
export type Slower = (typeof SLOWER)[number];

export interface Outcome {
  value: number | null;
  errorRate?: ErrorRate | null;
}

export interface SlowerMethods {
  /** What it would download, in words. */
  cost(method: Slower): Promise<string>;
  /** Resolves to nothing if the work is cancelled or fails. */
  score(text: string, method: Slower): Promise<Outcome | undefined>;
}

function placed(className: string, from: number, to = from): HTMLElement {
  const node = element("span", className);
  Object.assign(node.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  return node;
}

/** Two box plots, each of the 5th, 25th, 50th, 75th and 95th percentile, and a line at the value. */
function distributions(value: number, human: readonly number[], machine: readonly number[]): HTMLElement {
  const all = [value, ...human, ...machine];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const x = (at: number): number => (at - low) / (high - low || 1);
  const box = (kind: string, [p5, p25, p50, p75, p95]: readonly number[]): HTMLElement =>
    element("span", `track of-${kind}`, placed("whisker", x(p5), x(p95)), placed("box", x(p25), x(p75)), placed("median", x(p50)));
  const range = (values: readonly number[]): string => `${rounded(values[0])} to ${rounded(values[4])}`;
  const label = `Nine in ten human texts have ${range(human)}, and nine in ten AI texts ${range(machine)}.`;
  return make(
    "div",
    { class: "spread", role: "img", "aria-label": label, title: label },
    element("span", "names", element("span", "", "People"), element("span", "", "AI")),
    element("span", "tracks", box("human", human), box("machine", machine), placed("own", x(value))),
    element("span", "ends", element("span", "", twoDigits(low)), element("span", "", twoDigits(high))),
  );
}

const title = (method: Name): HTMLElement => element("div", "", METHODS[method].name, element("p", "hint", METHODS[method].measures));

function row(method: Name, { value, errorRate: rate }: Outcome): HTMLElement {
  const { hint } = METHODS[method];
  const figure = element("strong", "", value === null ? "No score" : rounded(value));
  const plot = value !== null && rate?.human && rate.machine ? [distributions(value, rate.human, rate.machine)] : [];
  // The verdict's own rate is the sensitivity.
  const errors = element("p", "hint errors", method === "head" ? `${hint}.` : `${hint}. ${errorLine(rate)}`);
  return make("li", { class: "method", "data-method": method, tabindex: -1 }, title(method), figure, ...plot, errors);
}

export class MethodScores {
  readonly #list = make("ul", { id: "scores", class: "methods" });
  readonly #slowerList = make("ul", { id: "slower", class: "methods" });
  readonly node: HTMLElement;
  readonly #slower: SlowerMethods | undefined;

  constructor(slower?: SlowerMethods) {
    this.#slower = slower;
    const key =
      "The upright line is this text. Behind it are English texts by people and by chat models: a bar holds half of " +
      "them, and its thin line nine in ten.";
    this.node = element("div", "card scores", element("h3", "", "Each method’s score"), element("p", "quiet", key), this.#list);
    if (slower) this.node.append(element("h3", "", "Slower methods"), this.#slowerList);
  }

  show(scores: Report["scores"], models: string): void {
    const rates: Partial<Record<Name, ErrorRate>> = errorRates[models] ?? {};
    const names = (Object.keys(METHODS) as Name[]).filter((name) => name in scores);
    const rows = names.map((name) => row(name, { value: scores[name], errorRate: rates[name] }));
    this.#list.replaceChildren(...(rows.length ? rows : [element("li", "quiet", "None has a score for this text.")]));
  }

  /** Offers the slower methods for a text, and forgets those of the one before. */
  offer(text: string): void {
    const slower = this.#slower;
    if (!slower) return;
    const offers = SLOWER.map((method) => {
      const { name } = METHODS[method];
      const cost = element("p", "hint errors");
      // Running it meets the same failure, and reports its cause.
      slower.cost(method).then((words) => cost.append(words), () => {});
      const run = async (): Promise<void> => {
        const outcome = await slower.score(text, method);
        if (!outcome) return;
        const [hadFocus, scored] = [item.contains(document.activeElement), row(method, outcome)];
        item.replaceWith(scored);
        if (hadFocus) scored.focus({ preventScroll: true });
      };
      const start = button({ class: "small", "aria-label": `Run: ${name}` }, "Run", () => void run());
      const item = make("li", { class: "method", "data-method": method }, title(method), start, cost);
      return item;
    });
    this.#slowerList.replaceChildren(...offers);
  }
}
