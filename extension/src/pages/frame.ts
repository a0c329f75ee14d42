// What the welcome page, the options and the report have in common: the lines on work under way, and the footer.

import { ACTIVITY } from "../../../www/src/activity.js";
import { element, make, part } from "../../../www/src/dom.js";
import { NEVER_PROOF } from "../../../www/src/wording.js";

const { status, amount, bar, alert } = ACTIVITY;
part("activity").replaceWith(element("div", "activity", element("div", "row", status, amount), bar), alert);
document.body.append(element("footer", "quiet", `${NEVER_PROOF} `, make("a", { href: "privacy.html" }, "Privacy")));
