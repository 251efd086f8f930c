import { clamp } from "../geometry.js";

/** The updates of so many milliseconds say how late one can be. */
const arrivalWindow = 750;
const maxArrivals = 256;
/** Drawing stays so many updates behind the latest of those, which hides one lost update. */
const updatesBehind = 2;
/** The most by which the clock runs fast or slow. */
const maxSlew = 0.5;

/** The clock by which entities that are not predicted are drawn. It runs evenly, whenever updates come. */
export class Timeline {
  /** The server's tick that is on screen, with its fraction. */
  tick = 0;
  /** The tick that the game last drew, for lag compensation. It is 0 if nothing was drawn since the last predicted tick. */
  seen = 0;
  #arrivals: { tick: number; at: number; spacing: number }[] = [];
  #last = 0;

  get newestAt(): number {
    return this.#arrivals.at(-1)?.at ?? -Infinity;
  }

  onState(tick: number, at: number): void {
    const newest = this.#arrivals.at(-1);
    if (newest && tick <= newest.tick) return;
    this.#arrivals = this.#arrivals.filter((arrival) => at - arrival.at < arrivalWindow).slice(-maxArrivals);
    this.#arrivals.push({ tick, at, spacing: this.#arrivals.length > 0 && newest ? tick - newest.tick : Infinity });
  }

  /** Moves on at the server's real ticks a second. It stops at the newest state, since nothing is extrapolated. */
  advance(now: number, tickRate: number): void {
    const newest = this.#arrivals.at(-1), ticksSince = (at: number) => ((now - at) / 1000) * tickRate, elapsed = ticksSince(this.#last);
    this.#last = now;
    if (!newest) return;
    const spacing = Math.min(...this.#arrivals.map((arrival) => arrival.spacing));
    const target = Math.min(...this.#arrivals.map(({ tick, at }) => tick + ticksSince(at))) - updatesBehind * (spacing < Infinity ? spacing : 1);
    const error = target - this.tick - elapsed;
    // It jumps at the start, and at the end of an outage of more than a second.
    const next = this.tick === 0 || error > tickRate ? target : this.tick + elapsed * (1 + clamp(error / 10, -maxSlew, maxSlew));
    this.tick = Math.min(next, newest.tick);
  }
}
