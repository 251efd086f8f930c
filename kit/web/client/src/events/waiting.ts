import { Reader } from "../bytes.js";
import type { EntityId } from "../types.js";

// Times are in milliseconds.
const maxWait = 500;
/** Takes the place of that for a playing client that has had no state, since joins are paced. */
const maxFirstViewWait = 10_000;
const maxRetention = 1000;
/** Past these the wait ends early, and nothing is lost. */
const maxEvents = 4096, maxBytes = 1 << 20;
const maxRetained = 4096;

/** Splits an event from the server into its tick, whether the session is playing, and its type and value. */
export function parseEvent(data: Uint8Array): { tick: number; isPlaying: boolean; payload: Uint8Array } {
  const r = new Reader(data), head = r.uvarint();
  return { tick: Math.floor(head / 2), isPlaying: head % 2 === 0, payload: r.bytes() };
}

/** Holds the server's events until the state of their ticks has come, so that a handler finds the entities that they name. */
export class WaitingEvents {
  #events: { tick: number; deadline: number; isReliable: boolean; payload: Uint8Array }[] = [];
  #bytes = 0;
  /** The tick of the last reliable event that was due. */
  #raised = 0;
  readonly #retained = new Map<EntityId, { tick: number; deadline: number }>();

  add(data: Uint8Array, isReliable: boolean, hasState: boolean, now: number): void {
    const { tick, isPlaying, payload } = parseEvent(data);
    this.#events.push({ tick, deadline: now + (isPlaying && !hasState ? maxFirstViewWait : maxWait), isReliable, payload });
    this.#bytes += payload.length;
  }

  /** Removes and returns the events up to a tick, and those that have waited long enough. Reliable ones keep their order. */
  takeDue(upTo: number, now: number): Uint8Array[] {
    const isFull = this.#events.length >= maxEvents || this.#bytes > maxBytes, due: Uint8Array[] = [];
    let isBlocked = false;
    this.#events = this.#events.filter(({ tick, deadline, isReliable, payload }) => {
      if ((tick > upTo && now < deadline && !isFull) || (isReliable && isBlocked)) {
        isBlocked ||= isReliable;
        return true;
      }
      if (isReliable) this.#raised = tick;
      this.#bytes -= payload.length;
      due.push(payload);
      return false;
    });
    for (const [id, { tick, deadline }] of this.#retained) {
      if (tick <= this.#raised || now >= deadline) this.#retained.delete(id);
    }
    return due;
  }

  /** Keeps a deleted entity for the reliable events of a tick, which may come after the state that deletes it. */
  retain(id: EntityId, tick: number, now: number): void {
    if (this.#retained.size < maxRetained) this.#retained.set(id, { tick, deadline: now + maxRetention });
  }

  retains(id: EntityId): boolean {
    return this.#retained.has(id);
  }
}
