import { concat, noBytes, Reader, signed } from "../bytes.js";
import { malformed } from "../errors.js";
import { Stream, type Frame } from "./frames.js";

/** How many segments the server may run ahead, by stream. */
const windows = [32, 512, 1024];
const maxMessage = 65536;
/** The longest uvarint of a message's length. */
const maxLengthBytes = 3;

/** Puts the segments of one of the server's streams back in order, and finds the messages in them. Files are acknowledged and dropped. */
export class InStream {
  /** The first packet that acknowledged the present state. It is Infinity until there is one, and repeated until the server has had it. */
  ackPacket = 0;
  #next = 0;
  readonly #held = new Map<number, Uint8Array>();
  #partial = noBytes;

  constructor(private readonly stream: number) {}

  /** Takes a segment, and returns the messages that it completes. */
  receive(frame: Frame): Uint8Array[] {
    const ahead = signed(frame.number - this.#next, 16);
    if (ahead >= windows[this.stream]!) malformed("stream: a segment is beyond the window");
    this.ackPacket = Infinity;
    if (ahead >= 0) this.#held.set(this.#next + ahead, frame.data);
    const ready = [this.#partial];
    for (; this.#held.has(this.#next); this.#held.delete(this.#next++)) ready.push(this.#held.get(this.#next)!);
    return this.stream === Stream.files || ready.length === 1 ? [] : this.#split(new Reader(concat(ready)));
  }

  ack(): Frame {
    const last = Math.max(this.#next - 1, ...this.#held.keys()) - this.#next;
    const bitmap = new Uint8Array((last + 8) >> 3);
    for (const number of this.#held.keys()) bitmap[(number - this.#next) >> 3]! |= 1 << ((number - this.#next) & 7);
    return { stream: this.stream, isAck: true, number: this.#next, data: bitmap };
  }

  #split(r: Reader): Uint8Array[] {
    const messages: Uint8Array[] = [];
    for (;;) {
      this.#partial = r.data.subarray(r.at);
      if (r.left < maxLengthBytes && this.#partial.every((byte) => byte > 127)) return messages; // the length itself is cut
      const size = r.uvarint();
      if (size > maxMessage || r.left < this.#partial.length - maxLengthBytes) malformed("stream: a message is too long");
      if (size > r.left) return messages;
      messages.push(r.bytes(size));
    }
  }
}
