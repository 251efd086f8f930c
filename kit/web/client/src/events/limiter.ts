import { TickwireError } from "../errors.js";
import type { MessageType } from "../schema/schema.js";

/** How many seconds' worth of a type's rate may go at once. */
const burst = 2;

/** Keeps what a client sends within each type's size and rate, since the server ends the session of one that does not. */
export class Limiter {
  readonly #allowances = new Map<MessageType, { used: number; at: number }>();

  /** Counts a message, or throws if it may not be sent. */
  spend(type: MessageType, size: number, maxSize: number, now: number): void {
    checkSize(type, size, maxSize);
    const last = this.#allowances.get(type) ?? { used: 0, at: now };
    const used = Math.max(last.used - ((now - last.at) / 1000) * type.rate, 0) + 1;
    if (used > burst * Math.max(type.rate, 1)) throw new TickwireError("too-fast", `${type.name} is sent more than ${type.rate} times a second`);
    this.#allowances.set(type, { used, at: now });
  }
}

export function checkSize(type: MessageType, size: number, maxSize: number): void {
  const limit = Math.min(type.maxBytes, maxSize);
  if (size > limit) throw new TickwireError("too-large", `${type.name} takes ${size} bytes, and the limit is ${limit}`);
}
