// Calls on the detector of `tests/pages/api.html`, from Playwright or Puppeteer.

/** Replaces `window.detector`, and returns its engine and the progress that was reported. */
export function load(page, options = {}) {
  return page.evaluate(async (options) => {
    await window.detector?.dispose();
    const progress = [];
    window.detector = await window.twinlens.createDetector({
      ...options,
      onProgress: (p) => progress.push(p),
    });
    return { engine: window.detector.engine, progress };
  }, withDefaults(options));
}

/** The code with which loading fails. */
export function loadError(page, options = {}) {
  return page.evaluate(
    (options) => window.codeOf(window.twinlens.createDetector(options)),
    withDefaults(options),
  );
}

export function status(page, options = { models: "models/" }) {
  return page.evaluate((options) => window.twinlens.modelStatus(options), options);
}

export function score(page, text) {
  return page.evaluate((text) => window.detector.score(text, "binoculars", { tokens: true }), text);
}

/** A test never leaves the models' source to the default, which is the real hub. */
function withDefaults(options) {
  return { device: "cpu", threads: 2, ...(options.hub ? {} : { models: "models/" }), ...options };
}
