// The choice of what runs the models.

import type { Device } from "twinlens";
import { byId } from "./dom.js";

const NAMES: Record<Device, string> = { auto: "Automatic", cpu: "Processor (CPU)", gpu: "Graphics (GPU)" };

export const isDevice = (value: unknown): value is Device => typeof value === "string" && Object.hasOwn(NAMES, value);

/** Gives the page's `#device` its options. */
export function fillDeviceMenu(): HTMLSelectElement {
  const menu = byId("device", HTMLSelectElement);
  menu.replaceChildren(...Object.entries(NAMES).map(([device, name]) => new Option(name, device)));
  return menu;
}
