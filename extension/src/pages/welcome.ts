// The page that opens after the extension is installed.

import "./frame.js";
import { part } from "../../../www/src/dom.js";
import { offerDownload } from "./download.js";

offerDownload();

// The browser leaves a shortcut unset if something else has it.
const keys = (await chrome.commands.getAll()).find(({ name }) => name === "_execute_action")?.shortcut ?? "";
part("keys").textContent = keys;
part("shortcut").hidden = keys === "";
