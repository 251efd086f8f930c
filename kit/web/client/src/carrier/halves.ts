// One of WebTransport's datagrams may be too small for one of ours, so a long one goes in two parts. Each starts with a header byte.
import { concat } from "../bytes.js";

const maxWhole = 1000;
const first = 0x40, second = 0x80, idMask = 0x3f;

const withHeader = (header: number, data: Uint8Array) => concat([Uint8Array.of(header), data]);

export class Halves {
  #nextId = 0;
  #held: Uint8Array | undefined;

  cut(datagram: Uint8Array): Uint8Array[] {
    if (datagram.length <= maxWhole) return [withHeader(0, datagram)];
    const id = this.#nextId++ & idMask, middle = datagram.length >> 1;
    return [withHeader(first | id, datagram.subarray(0, middle)), withHeader(second | id, datagram.subarray(middle))];
  }

  /** Returns the datagram that a part completes, if any. */
  join(part: Uint8Array): Uint8Array | undefined {
    const header = part[0] ?? 0, kind = header & ~idMask, held = this.#held;
    if (part.length < 2) return undefined;
    if (header === 0) return part.subarray(1);
    if (kind !== first && kind !== second) return undefined;
    if (held?.[0] !== (header ^ first ^ second)) {
      this.#held = part;
      return undefined;
    }
    this.#held = undefined;
    return concat((kind === first ? [part, held] : [held, part]).map((half) => half.subarray(1)));
  }
}
