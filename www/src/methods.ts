// The page of the other methods: shows the view that the address names.

import "./frame.js";
import { startApp } from "./app/index.js";
import { part } from "./dom.js";
import { setUpAttacks } from "./methods/attacks.js";
import { setUpCorpus } from "./methods/corpus.js";
import { setUpScores } from "./methods/scores.js";
import { setUpWatermark } from "./methods/watermark.js";

const links = [...part("views").querySelectorAll("a")];

function showView(): void {
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    part(`view-${link.hash.slice(1)}`).hidden = link !== current;
  }
}

addEventListener("hashchange", showView);
showView();
setUpScores();
setUpWatermark();
setUpCorpus();
setUpAttacks();
startApp();
