// Runs the frames, and keeps a slow device playable: it draws fewer pixels there, and leaves the network time between two frames.

// Times are in milliseconds.
/** The resolution falls if frames keep the page busy for longer than this. */
const budget = 12;
/**
 * A frame longer than longFrame is followed by a rest of half its length.
 * Chromium hands over one WebTransport datagram between two busy frames, so without a rest they pile up.
 */
const longFrame = 20, maxRest = 100;
/** The resolution is judged this often, and changed by this factor. */
const judgeEvery = 1000, resolutionStep = Math.SQRT2;

/** @param {(now: number, density: number) => void} draw is given the canvas's pixels for each CSS pixel */
export function runFrames(draw) {
  let isResting = false, stepsDown = 0, judgedAt = performance.now();
  /** @type {number[]} */
  let costs = [];
  const density = () => Math.max(devicePixelRatio / resolutionStep ** stepsDown, Math.min(devicePixelRatio, 1));

  /** @param {number} now */
  function frame(now) {
    requestAnimationFrame(frame);
    if (isResting) return;
    const start = performance.now();
    setTimeout(() => finish(performance.now() - start)); // it runs once the browser has painted
    draw(now, density());
  }

  /** @param {number} cost */
  function finish(cost) {
    costs.push(cost);
    if (performance.now() - judgedAt > judgeEvery && costs.length >= 5) judge();
    if (cost <= longFrame) return;
    isResting = true;
    setTimeout(() => (isResting = false), Math.min(cost / 2, maxRest));
  }

  function judge() {
    const median = costs.toSorted((a, b) => a - b)[costs.length >> 1] ?? 0;
    if (median > budget && density() > 1.01) stepsDown++;
    else if (median < budget / 3 && stepsDown > 0) stepsDown--; // a step doubles the pixels, so this leaves a margin
    costs = [];
    judgedAt = performance.now();
  }

  requestAnimationFrame(frame);
}
