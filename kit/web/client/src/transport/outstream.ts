import { concat, signed, Writer } from "../bytes.js";
import { malformed, TickwireError } from "../errors.js";
import { maxSegment, Stream, type Frame } from "./frames.js";

/** Bounds the bytes that have yet to be sent for the first time. */
const maxBacklog = 1 << 20;
/** Bounds the segments in flight. It is far below the server's window, and stands in for congestion control. */
const maxInFlight = 12;
const maxBackoff = 16;

interface Segment {
  readonly data: Uint8Array;
  sentAt: number;
  /** Multiplies the timeout, and doubles with each resend. */
  backoff: number;
  held: boolean;
}

/** The client's stream of reliable messages. */
export class OutStream {
  readonly #unsent: Uint8Array[] = [];
  #backlog = 0;
  /** The number of the first segment in flight. */
  #first = 0;
  readonly #inFlight: Segment[] = [];

  queue(message: Uint8Array): void {
    if (this.#backlog + message.length > maxBacklog) throw new TickwireError("backlog-full", "the send backlog is full");
    const framed = new Writer().block(message).finish();
    this.#unsent.push(framed);
    this.#backlog += framed.length;
  }

  /** Returns the segments that are to go now: the new ones, and those that have waited past the timeout. */
  due(now: number, timeout: number): Frame[] {
    while (this.#backlog > 0 && this.#inFlight.length < maxInFlight) {
      this.#inFlight.push({ data: this.#cut(), sentAt: -Infinity, backoff: 0.5, held: false });
    }
    return this.#inFlight.flatMap((segment, i) => {
      if (segment.held || now - segment.sentAt < timeout * segment.backoff) return [];
      segment.sentAt = now;
      segment.backoff = Math.min(2 * segment.backoff, maxBackoff);
      return [{ stream: Stream.messages, isAck: false, number: this.#first + i, data: segment.data }];
    });
  }

  /** Has all that is in flight sent again at once, as after an outage. */
  hurry(): void {
    for (const segment of this.#inFlight) segment.backoff = Math.min(segment.backoff, 1);
  }

  acknowledge(ack: Frame): void {
    const consumed = signed(ack.number - this.#first, 16);
    if (consumed > this.#inFlight.length) malformed("stream: it acknowledges a segment that was never sent");
    if (consumed < 0) return;
    this.#first += consumed;
    this.#inFlight.splice(0, consumed);
    this.#inFlight.forEach((segment, i) => {
      segment.held ||= (((ack.data[i >> 3] ?? 0) >> (i & 7)) & 1) === 1;
    });
  }

  #cut(): Uint8Array {
    const parts: Uint8Array[] = [];
    for (let room = maxSegment; room > 0 && this.#backlog > 0; ) {
      const message = this.#unsent.shift()!, part = message.subarray(0, room);
      if (part.length < message.length) this.#unsent.unshift(message.subarray(room));
      parts.push(part);
      room -= part.length;
      this.#backlog -= part.length;
    }
    return concat(parts);
  }
}
