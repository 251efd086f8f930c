import { noBytes } from "./bytes.js";
import type { WayBack } from "./control.js";
import type { Destination } from "./destination.js";

/** The pause in milliseconds before each attempt, once both servers have failed. */
const retryWait = 500;

/** A redirect with a way back. It lasts until the client has its entity at either server; see docs/travel.md. */
export class Trip {
  /** Is undefined if the client can't or won't go there. */
  target: Destination | undefined;
  readonly #deadline: number;
  #isReturning = false;
  #failures = 0;

  constructor(readonly home: Destination, private readonly wayBack: WayBack, now: number) {
    this.#deadline = now + wayBack.timeout;
  }

  /** Is where a reconnect leads once the client has arrived. The trip's tokens are spent by then. */
  get arrival(): Destination {
    return this.target && !this.#isReturning ? { ...this.target, token: noBytes } : this.home;
  }

  /** Returns where and when to try after a failure, or undefined if the trip is over. */
  next(mayPass: boolean, now: number): { to: Destination; at: number } | undefined {
    if ((this.#isReturning && !mayPass) || now >= this.#deadline) return undefined;
    const target = this.#isReturning ? this.target : undefined, { seat, token } = this.wayBack;
    this.#isReturning = !target;
    return { to: target ?? { ...this.home, seat, token }, at: this.#failures++ > 0 ? now + retryWait : now };
  }
}
