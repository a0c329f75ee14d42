// Small helpers for the DOM. Strings only ever become text nodes.

/** The page's element with this id, which must be of this kind. */
export function byId<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return found;
}

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Sets an element's text, and hides the element if there is none. */
export function say(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
  target.hidden = text === "";
}

export interface Fact {
  name: string;
  value: string;
  hint?: string;
}

/** The entries of a `<dl>`. */
export function facts(list: readonly Fact[]): HTMLElement[] {
  return list.map(({ name, value, hint }) => {
    const entry = element("div", "", element("dt", "", name), element("dd", "", value));
    if (hint) entry.append(element("dd", "hint", hint));
    return entry;
  });
}
