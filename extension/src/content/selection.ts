// "Check selection": the one way in which text in a field or an editor is read.

import { didNotWork, megabytes } from "../../../www/src/wording.js";
import { run, sourceOf } from "../engine/client.js";
import { URGENCY } from "../engine/protocol.js";
import { failure, tellBackground } from "../messages.js";
import { RATES, readSettings } from "../settings.js";
import type { Subject } from "./card.js";
import { Finding } from "./findings.js";
import { onScreen } from "./geometry.js";
import { inSlices } from "./pacing.js";
import { joinBlocks, type PageText } from "./texts.js";
import type { View } from "./view.js";
import { walk } from "./walk.js";

/** The focused element, inside shadow roots and same-origin frames. */
function focused(): Element {
  let element = document.activeElement ?? document.documentElement;
  for (let inner; (inner = (element.shadowRoot ?? (element as HTMLIFrameElement).contentDocument)?.activeElement); ) {
    element = inner;
  }
  return element;
}

/** `copy` stands in for a selection that cannot be reached, such as one in a frame of another origin. */
async function readSelection(copy: string): Promise<{ selected: PageText; anchor: () => DOMRect }> {
  const element = focused();
  const owner = element.ownerDocument;
  const at = (shape: Element | Range) => () => onScreen(shape.getBoundingClientRect(), owner);
  const plain = (text: string) => ({ selected: { text, isPost: false, blocks: [] }, anchor: at(element) });
  if (element.matches("textarea, input")) {
    const { value, selectionStart, selectionEnd, type } = element as HTMLInputElement;
    return plain(type === "password" ? "" : value.slice(selectionStart ?? 0, selectionEnd ?? 0) || copy);
  }
  const selection = owner.getSelection();
  if (!selection || selection.isCollapsed || element.matches("iframe, frame")) return plain(copy);
  const range = selection.getRangeAt(0).cloneRange();
  const { commonAncestorContainer: top } = range;
  const holder = top.nodeType === Node.ELEMENT_NODE ? (top as Element) : top.parentElement;
  const blocks = holder ? (await inSlices(walk(holder, range))).paragraphs.map(({ block }) => block) : [];
  return { selected: blocks.length > 0 ? joinBlocks(blocks, false) : plain(copy).selected, anchor: at(range) };
}

export async function checkSelection(copy: string, view: View): Promise<void> {
  // Chrome lets a script into the page around its PDF viewer, but a card there would not follow the text.
  if (document.contentType === "application/pdf") return tellBackground({ kind: "report", text: copy, isPost: false });
  const { selected, anchor } = await readSelection(copy);
  const subject = (report: Subject["report"]): Subject => ({ ...selected, report, anchor, showsExcerpt: true });
  const closed = new AbortController();
  const show = (report: Subject["report"]): void => {
    if (!closed.signal.aborted && view.card.subject?.report !== report) view.card.show(subject(report));
  };
  view.card.pin(subject("Reading…"), true, () => {
    closed.abort();
    view.showSelection(undefined);
  });
  try {
    const settings = await readSettings();
    const finding = new Finding(RATES[settings.sensitivity]);
    const { reports, fpr } = await run(
      { kind: "check", texts: [selected.text], rate: finding.rate, urgency: URGENCY.onScreen, source: sourceOf(settings) },
      {
        signal: closed.signal,
        onLoading: ({ downloading, total }) => show(downloading ? `Downloading the models (${megabytes(total)})…` : "Loading the models…"),
        onProgress: () => show("Reading…"),
      },
    );
    finding.final = { report: reports[0], fpr };
    view.showSelection({ ...selected, finding });
    show(reports[0]);
  } catch (error) {
    show(didNotWork(failure(error).message));
  }
}
