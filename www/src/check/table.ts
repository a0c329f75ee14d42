// The sortable table of many texts. It draws one page of rows, however many there are.

import { button, element, make } from "../dom.js";
import { count, percent, portion, REASONS, VERDICTS } from "../wording.js";
import { frequency, judged, ordered, stateOf, type Column, type Entry } from "./entry.js";

const PAGE_ROWS = 50;

/** A first click on a column brings what a reader looks for to the top. */
const COLUMNS: Record<Column, { title: string; isDescending: boolean }> = {
  name: { title: "Text", isDescending: false },
  result: { title: "Result", isDescending: false },
  share: { title: "AI-like share", isDescending: true },
  rarity: { title: "People who score so", isDescending: false },
  words: { title: "Words", isDescending: true },
};

function badge(verdict: string, label: string): HTMLElement {
  return make("span", { class: "badge", "data-verdict": verdict }, element("span", "disc"), label);
}

function resultCells(entry: Entry, isRunning: boolean): HTMLElement[] {
  const { error, report, nWords } = entry;
  if (error) {
    return [make("td", { class: "unread", colspan: 4 }, element("strong", "", "Not read: "), `${error.message.replace(/\.$/, "")}.`)];
  }
  const result = element("td", "result");
  if (!report) result.append(element("span", "quiet", isRunning ? "Waiting…" : "Not checked"));
  else if (stateOf(entry) === "unjudged" && report.reason) result.append(badge("none", REASONS[report.reason]));
  else result.append(badge(report.verdict, VERDICTS[report.verdict].label));

  const { machineShare, pValue = null } = judged(entry) ?? {};
  const share = element("td", "share");
  if (machineShare !== undefined) {
    const bar = element("span", "bar");
    bar.style.setProperty("--share", percent(machineShare));
    share.append(element("span", "", portion(machineShare)), bar);
  }
  return [result, share, element("td", "rarity", pValue === null ? "" : frequency(pValue)), element("td", "words", count(nWords))];
}

interface Row {
  node: HTMLElement;
  name: HTMLElement;
  /** What its cells show, so that only a change draws them again. */
  shown?: unknown;
}

export class Table {
  readonly #headings = new Map<Column, HTMLElement>();
  readonly #body = make("tbody", {});
  readonly #previous = button({ id: "previous-rows", class: "small" }, "Previous", () => this.#turn(-1));
  readonly #next = button({ id: "next-rows", class: "small" }, "Next", () => this.#turn(1));
  readonly #position = make("span", { id: "rows", role: "status" });
  readonly #pager = element("div", "pager", this.#previous, this.#position, this.#next);
  readonly #host: HTMLElement;
  #entries: readonly Entry[] = [];
  #isRunning = false;
  #sort: { column: Column; isDescending: boolean } = { column: "name", isDescending: false };
  #order: number[] = [];
  #page = 0;
  /** Those of the page, by their entries' indices. */
  #rows = new Map<number, Row>();

  constructor(host: HTMLElement) {
    this.#host = host;
    for (const column of Object.keys(COLUMNS) as Column[]) {
      const sort = button({}, COLUMNS[column].title, () => this.#sortBy(column));
      this.#headings.set(column, make("th", { scope: "col", class: column }, sort));
    }
    const head = make("thead", {}, make("tr", {}, ...this.#headings.values()));
    host.append(make("table", { class: "texts", "aria-label": "Results" }, head, this.#body), this.#pager);
  }

  show(entries: readonly Entry[], isRunning: boolean): void {
    const isNew = entries !== this.#entries;
    if (isNew) [this.#entries, this.#page, this.#rows, this.#sort] = [entries, 0, new Map(), { column: "name", isDescending: false }];
    this.#isRunning = isRunning;
    // Names are the slowest to sort, and do not change.
    if (isNew || this.#sort.column !== "name") this.#order = ordered(entries, this.#sort.column, this.#sort.isDescending);
    this.#draw();
  }

  /** The nearest entry with a text, before or after one in the table's order. */
  neighbour(index: number, step: 1 | -1): number | undefined {
    for (let place = this.#order.indexOf(index) + step; place in this.#order; place += step) {
      if (!this.#entries[this.#order[place]].error) return this.#order[place];
    }
    return undefined;
  }

  /** Turns to an entry's row, and puts the focus on its link. */
  focus(index: number): void {
    this.#page = Math.floor(Math.max(this.#order.indexOf(index), 0) / PAGE_ROWS);
    this.#draw();
    const link = this.#rows.get(index)?.name.querySelector("a");
    link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: "center" });
  }

  #sortBy(column: Column): void {
    const isDescending = column === this.#sort.column ? !this.#sort.isDescending : COLUMNS[column].isDescending;
    [this.#sort, this.#page] = [{ column, isDescending }, 0];
    this.#order = ordered(this.#entries, column, isDescending);
    this.#draw();
  }

  #turn(by: number): void {
    this.#page += by;
    this.#draw();
    this.#host.scrollIntoView();
  }

  #rowOf(index: number): Row {
    const entry = this.#entries[index];
    let row = this.#rows.get(index);
    if (!row) {
      const at = entry.name.lastIndexOf("/") + 1;
      const label = make("bdi", { translate: "no" }, element("span", "folder", entry.name.slice(0, at)), entry.name.slice(at));
      const name = make("th", { scope: "row" }, entry.error ? label : make("a", { href: `#/texts/${index + 1}` }, label));
      row = { name, node: make("tr", {}, name) };
    }
    const shown = entry.error ?? entry.report ?? this.#isRunning;
    if (shown !== row.shown) {
      while (row.name.nextSibling) row.name.nextSibling.remove();
      row.node.append(...resultCells(entry, this.#isRunning));
      row.node.dataset.state = stateOf(entry);
      row.shown = shown;
    }
    return row;
  }

  #draw(): void {
    for (const [column, heading] of this.#headings) {
      heading.ariaSort = column !== this.#sort.column ? null : this.#sort.isDescending ? "descending" : "ascending";
    }
    const [first, n] = [this.#page * PAGE_ROWS, this.#entries.length];
    this.#rows = new Map(this.#order.slice(first, first + PAGE_ROWS).map((index) => [index, this.#rowOf(index)]));
    const nodes = [...this.#rows.values()].map(({ node }) => node);
    if (nodes.length !== this.#body.rows.length || nodes.some((node, place) => node !== this.#body.rows[place])) {
      // A row that moves loses the focus.
      const focused = this.#body.querySelector<HTMLElement>(":focus");
      this.#body.replaceChildren(...nodes);
      focused?.focus({ preventScroll: true });
    }
    this.#pager.hidden = n <= PAGE_ROWS;
    const position = `${count(first + 1)} to ${count(first + nodes.length)} of ${count(n)}`;
    if (this.#position.textContent !== position) this.#position.textContent = position;
    this.#previous.ariaDisabled = String(first === 0);
    this.#next.ariaDisabled = String(first + PAGE_ROWS >= n);
  }
}
