// The reader's settings, which all of the site's pages follow.

import type { Device } from "twinlens";
import { isDevice } from "./devices.js";
import { follow, remember } from "./stored.js";

interface Settings {
  device: Device;
  /** That of a CSV file's texts; empty leaves it to the reader of files. */
  column: string;
}

const DEFAULTS: Settings = { device: "auto", column: "" };

export const settings = { ...DEFAULTS };

let onChange = (): void => {};

function read({ device, column }: Record<string, unknown>): Settings | undefined {
  return isDevice(device) && typeof column === "string" ? { device, column } : undefined;
}

follow("settings", read, (stored) => {
  Object.assign(settings, stored ?? DEFAULTS);
  onChange();
});

/** Ties the settings to their fields. `onSaved` hears whether the browser will remember a change. */
export function bindSettings(device: HTMLSelectElement, column: HTMLInputElement, onSaved: (isKept: boolean) => void): void {
  onChange = () => void ([device.value, column.value] = [settings.device, settings.column]);
  onChange();
  for (const field of [device, column]) {
    field.addEventListener("change", () => {
      Object.assign(settings, { device: device.value, column: column.value.trim() });
      const isDefault = settings.device === DEFAULTS.device && settings.column === DEFAULTS.column;
      onSaved(remember("settings", isDefault ? undefined : settings));
    });
  }
}
