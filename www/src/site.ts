// What the site's markup says about itself.

import type { ModelOptions } from "twinlens";
import { part } from "./dom.js";

const HUB = "huggingface.co";

const { models = "./models/", otherModels } = part("app").dataset;
const bundle = models ? new URL(models, document.baseURI) : undefined;

/** Where the models come from: the bundle's folder if the page names one, and else the hub. */
export const SOURCE: ModelOptions = { models: bundle, otherModels: otherModels === "hub" ? "hub" : "bundle" };

const bundleHost = bundle?.origin === location.origin ? "this site" : bundle?.host;

/** The same in words, for the pair and for the other methods' models. */
export const PAIR_HOST = bundleHost ?? HUB;
export const OTHERS_HOST = otherModels === "hub" ? HUB : PAIR_HOST;
