// What the site's pages have in common: the header, the footer, and the dock that shows work under way.

import { ACTIVITY, clearFailure } from "./activity.js";
import { button, element, make } from "./dom.js";
import { cancelButton } from "./jobs.js";
import { NEVER_PROOF } from "./wording.js";

/** Fills the page's element with this selector. */
function fill(selector: string, ...children: (Node | string)[]): void {
  document.querySelector(selector)?.append(...children);
}

/** The check's views are one page, which a link must not load again. */
const home = document.getElementById("view-start") ? "" : "./";

const link = (href: string, ...children: (Node | string)[]): HTMLAnchorElement => make("a", { href }, ...children);

const places = {
  check: link(`${home}#/`, "Check"),
  calibration: link(`${home}#/calibration`, "Calibration"),
  methods: link("methods.html", "Methods"),
  settings: link(`${home}#/settings`, "Settings"),
};

/** Marks the header's link to where the reader is. */
export function showPlace(place: string | undefined): void {
  for (const [name, each] of Object.entries(places)) each.ariaCurrent = name === place ? "page" : null;
}

fill(
  "body > header",
  make("a", { href: `${home}#/`, class: "brand" }, make("img", { src: "icon.svg", alt: "", width: 28, height: 28 }), "twinlens"),
  make("nav", { "aria-label": "Site" }, ...Object.values(places)),
);
showPlace(document.body.dataset.place);

fill("body > footer", element("p", "", NEVER_PROOF), element("p", "", link("speed.html", "Time this device")));

const { status, amount, bar, alert } = ACTIVITY;
const failure = element("div", "failure", alert, button({ id: "dismiss", class: "small" }, "Dismiss", clearFailure));
fill("main", element("div", "activity dock", element("div", "row", status, amount, cancelButton), bar, failure));
