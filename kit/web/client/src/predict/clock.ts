import { signed } from "../bytes.js";
import { clamp } from "../geometry.js";
import { subticks, type Receipt } from "./messages.js";

/** The delays of so many milliseconds are kept. */
const delayWindow = 2000;
const maxDelays = 256;
/** An error of more ticks than this is closed by a jump, or by running at half speed. A smaller one is closed gently. */
const largeError = 3, gentleRate = 0.05;
/** The client waits for a server that has sent no further tick for this many milliseconds. */
const maxSilence = 500;
/** The server takes inputs for up to so many seconds ahead. */
const maxLead = 2;

/** Follows the server's clock, far enough ahead that each input arrives before its tick. */
export class PredictionClock {
  /** The tick that is due, with its fraction. It never goes back, and is undefined until the server has answered a stamp. */
  position: number | undefined;
  /** The server's real ticks for each nominal one. */
  rate = 1;
  #receipt: Receipt | undefined;
  /** Is set if the server has been silent since that receipt. It may have stalled, and then its ticks are not where the receipt puts them. */
  #isReceiptOld = false;
  /** The server's clock at that receipt, which does not wrap. */
  #serverClock = 0;
  #delays: { subticks: number; at: number }[] = [];
  #last = 0;

  constructor(private readonly tickRate: number) {}

  /** Returns the client's own clock, in subticks. */
  stamp(now: number): number {
    return Math.floor((now / 1000) * this.tickRate * subticks);
  }

  onReceipt(receipt: Receipt, now: number): void {
    if (receipt.tick < (this.#receipt?.tick ?? 0)) return;
    this.#receipt = receipt;
    this.#isReceiptOld = false;
    this.rate = receipt.rate;
    this.#serverClock += (receipt.clock - this.#serverClock) | 0;
    if (!receipt.answer) return;
    const sentAt = this.stamp(now) - ((this.stamp(now) - receipt.answer.stamp) & 0xffff);
    const readAt = this.#serverClock - signed(receipt.clock - receipt.answer.readAt, 16);
    this.#delays = [...this.#delays.filter(({ at }) => now - at < delayWindow).slice(-maxDelays), { subticks: readAt - sentAt, at: now }];
  }

  /** Reports whether the clock has fallen so far behind that it will jump. */
  willJump(now: number): boolean {
    return (this.#target(now) ?? 0) - (this.position ?? Infinity) - this.#elapsed(now) > largeError;
  }

  /** Moves the clock on. The newest state is of a tick, and came at a time. */
  advance(now: number, newest: { tick: number; at: number }): void {
    const elapsed = this.#elapsed(now), target = this.#target(now);
    this.#last = now;
    if (target === undefined || newest.tick === 0) return;
    const position = this.position ?? target, error = target - position - elapsed, isSilent = now - newest.at > maxSilence;
    this.#isReceiptOld ||= isSilent;
    if (isSilent || (this.#isReceiptOld && error > largeError)) return;
    const speed = error < -largeError ? 0.5 : 1 + clamp(error / 10, -gentleRate, gentleRate);
    const next = Math.min(error > largeError ? target : position + elapsed * speed, newest.tick + maxLead * this.tickRate);
    this.position = Math.max(next, this.position ?? next);
  }

  #elapsed(now: number): number {
    return ((now - this.#last) / 1000) * this.tickRate * this.rate;
  }

  /** Returns one tick beyond that for which a message sent now would just be in time. */
  #target(now: number): number | undefined {
    // One message that is far slower than the rest, as after an outage, says little of the next.
    const delays = this.#delays.map((delay) => delay.subticks).toSorted((a, b) => b - a), [slowest, next = slowest] = delays;
    if (!this.#receipt || slowest === undefined || next === undefined) return undefined;
    const delay = Math.min(slowest, next + largeError * subticks);
    return this.#receipt.tick + (this.#receipt.behind + (this.stamp(now) + delay - this.#serverClock) * this.rate) / subticks + 1;
  }
}
