// The toolbar's popup. Opening it starts a scan of its tab.

import { byId, part } from "../../../www/src/dom.js";
import { failure, tellBackground, tellTab, type Status, type ToBackground, type ToContent } from "../messages.js";
import { readSettings, siteOf } from "../settings.js";
import { bindSensitivity, removeSite } from "./choices.js";
import { showStatus } from "./outcome.js";

const [{ id: tabId = -1, url }] = await chrome.tabs.query({ active: true, currentWindow: true });

const show = (status: Promise<Status>): void => void status.catch(failure).then(showStatus);
const scan = (): void => show(tellBackground({ kind: "scan", tabId }));
const command = (message: ToContent) => (): void => show(tellTab(tabId, message));
/** Firefox leaves a popup open over the new tab. */
const leaveFor = (open: () => Promise<unknown>) => (): void => void open().then(() => window.close());

const CLICKS: Record<string, () => void> = {
  scan,
  previous: command({ kind: "go", step: -1, focus: false }),
  next: command({ kind: "go", step: 1, focus: false }),
  clear: command({ kind: "clear" }),
  options: leaveFor(() => chrome.runtime.openOptionsPage()),
  "set-up": leaveFor(() => chrome.tabs.create({ url: "welcome.html" })),
  report: leaveFor(() => tellTab(tabId, { kind: "open-report" }).catch(() => chrome.tabs.create({ url: "report.html" }))),
};

function bindSite(site: string, isOn: boolean): void {
  const box = byId("always", HTMLInputElement);
  part("site").hidden = false;
  part("site-name").textContent = `Always scan ${new URL(site).hostname}`;
  box.checked = isOn;
  box.addEventListener("change", () => {
    if (!box.checked) return void removeSite(site);
    void chrome.permissions.request({ origins: [site] }).then((isGranted) => (box.checked = isGranted));
    void tellBackground({ kind: "add-site", site });
  });
}

for (const [id, listener] of Object.entries(CLICKS)) byId(id, HTMLButtonElement).addEventListener("click", listener);
chrome.runtime.onMessage.addListener((message: ToBackground, { tab }) => {
  if (message.kind === "status" && tab?.id === tabId) showStatus(message.status);
});
scan();

const [settings, site] = [await readSettings(), siteOf(url)];
bindSensitivity(settings);
if (site) bindSite(site, settings.sites.includes(site));
