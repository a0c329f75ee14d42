// The options page. Every change is saved at once.

import "./frame.js";
import { showEnd, showFailure, showStart } from "../../../www/src/activity.js";
import { fillDeviceMenu } from "../../../www/src/devices.js";
import { byId, element, part } from "../../../www/src/dom.js";
import { run } from "../engine/client.js";
import { readSettings, saveSettings } from "../settings.js";
import { bindMenu, bindSensitivity, removeSite } from "./choices.js";
import { offerDownload, showModels } from "./download.js";

const bundle = byId("bundle", HTMLInputElement);

function showSites(sites: string[]): void {
  const rows = sites.map((site) => {
    const name = site.replace(/\/\*$/, "");
    const remove = element("button", "link", "Remove");
    remove.ariaLabel = `Remove ${name}`;
    remove.addEventListener("click", () => void removeSite(site));
    return element("li", "row", name, remove);
  });
  part("sites").replaceChildren(...rows);
  part("sites").hidden = rows.length === 0;
}

function change(work: () => Promise<unknown>, outcome: string): void {
  showStart("");
  void work().then(() => showEnd(outcome), showFailure).then(showModels);
}

offerDownload();

byId("delete", HTMLButtonElement).addEventListener("click", () =>
  change(async () => {
    await saveSettings({ download: false });
    await run({ kind: "release", deletes: true });
  }, "The models are deleted. Nothing is downloaded until you ask again."),
);

byId("bundle-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  // An answer about one source is none about another.
  change(() => saveSettings({ models: bundle.value, download: null }), "Saved.");
});

const settings = await readSettings();
bindSensitivity(settings);
fillDeviceMenu();
bindMenu("device", settings);
bundle.value = settings.models;
showSites(settings.sites);
chrome.storage.local.onChanged.addListener(({ sites }) => sites && showSites((sites.newValue ?? []) as string[]));
