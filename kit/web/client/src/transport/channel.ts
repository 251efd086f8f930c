// Sealed channel packets; see docs/transport-protocol.md.
import { concat, noBytes, Reader, Writer } from "../bytes.js";
import { mix } from "../geometry.js";
import { frameOverhead, maxFrames, readFrames, Stream, writeFrames, type Frame } from "./frames.js";
import { InStream } from "./instream.js";
import { seal, unseal, type Keys } from "./noise.js";
import { OutStream } from "./outstream.js";

const headerSize = 8, tagSize = 16;
const sequenceMask = 2 ** 30 - 1, reportFlag = 1 << 30, framesFlag = 1 << 31;
/** Leaves room for a goodbye before the sequence numbers, and so the nonces, run out. */
const lastSequence = sequenceMask - 64;
/** The bytes of frames and messages in one packet. */
const maxBody = 1222;
/** A packet that was overtaken by fewer than this many still gives its reliable data. */
const lateWindow = 256;
/** How many of the newest packets have their times kept, to measure the round trip. */
const timedPackets = 128;
/** A segment times out after one and a half round trips and this many milliseconds, which cover the server's tick. */
const resendSlack = 80;

/** What one packet brought. */
export interface Delivery {
  readonly reliable: Uint8Array[];
  /** The unreliable messages, end to end. */
  readonly unreliable: Uint8Array;
  readonly isLate: boolean;
}

export class Channel {
  readonly outgoing = new OutStream();
  /** The smoothed round trip in milliseconds, or 0 until it is known. */
  ping = 0;
  /** The share of the server's recent packets that did not come. */
  loss = 0;

  #sequence = 1;
  #received = 0;
  #acknowledged = 0;
  #missed = 0;
  /** The first packet that reported the present count of missed packets, or Infinity until there is one. */
  #reportPacket = 0;
  readonly #sentAt: number[] = [];
  readonly #incoming = Object.values(Stream).map((stream) => new InStream(stream));

  constructor(private readonly keys: Keys, private readonly connectionId: number) {}

  get isExhausted(): boolean {
    return this.#sequence >= lastSequence;
  }

  /** Returns undefined for a packet that is stale or forged. It throws if the server has broken the rules of a stream. */
  receive(packet: Uint8Array, now: number): Delivery | undefined {
    if (packet.length < headerSize + tagSize) return undefined;
    const header = new Reader(packet), flags = header.uint(4), ack = header.uint(4);
    const sequence = flags & sequenceMask, isLate = sequence <= this.#received;
    if (ack >= this.#sequence || (isLate && (!(flags & framesFlag) || this.#received - sequence >= lateWindow))) return undefined;
    const plain = unseal(this.keys.receive, sequence, packet.subarray(0, headerSize), header.bytes());
    if (!plain) return undefined;

    const body = new Reader(plain), reliable: Uint8Array[] = [];
    if (flags & reportFlag) body.uint(2); // only congestion control has a use for the server's losses
    if (!isLate) this.#noteNewest(sequence, ack, now);
    for (const frame of flags & framesFlag ? readFrames(body) : []) {
      if (frame.isAck && frame.stream === Stream.messages) this.outgoing.acknowledge(frame);
      if (!frame.isAck) for (const message of this.#incoming[frame.stream]!.receive(frame)) reliable.push(message);
    }
    return { reliable, unreliable: isLate ? noBytes : body.bytes(), isLate };
  }

  /** Returns the packets for some unreliable messages and the segments that are due. With neither, it returns one only if insisted on. */
  flush(now: number, unreliable: readonly Uint8Array[], insist: boolean): Uint8Array[] {
    const messages = [...unreliable], segments = this.outgoing.due(now, 1.5 * (this.ping || 200) + resendSlack);
    const packets: Uint8Array[] = [];
    for (let isOwed = insist; isOwed || messages.length > 0 || segments.length > 0; isOwed = false) {
      const frames = packets.length === 0 ? this.#acks() : [], body: Uint8Array[] = [];
      let room = frames.reduce((left, frame) => left - frameOverhead - frame.data.length, maxBody);
      for (; messages[0] && messages[0].length <= room; body.push(messages.shift()!)) room -= messages[0].length;
      for (; segments[0] && frames.length < maxFrames && frameOverhead + segments[0].data.length <= room; frames.push(segments.shift()!)) {
        room -= frameOverhead + segments[0].data.length;
      }
      packets.push(this.#seal(now, frames, concat(body)));
    }
    return packets;
  }

  #acks(): Frame[] {
    const owed = this.#incoming.filter((stream) => stream.ackPacket > this.#acknowledged);
    for (const stream of owed) stream.ackPacket = Math.min(stream.ackPacket, this.#sequence);
    return owed.map((stream) => stream.ack());
  }

  #seal(now: number, frames: readonly Frame[], messages: Uint8Array): Uint8Array {
    const sequence = this.#sequence++, reports = this.#reportPacket > this.#acknowledged, body = new Writer();
    this.#reportPacket = Math.min(this.#reportPacket, sequence);
    this.#sentAt[sequence % timedPackets] = now;
    if (reports) body.uint(this.#missed, 2);
    writeFrames(body, frames);
    const flags = (reports ? reportFlag : 0) | (frames.length > 0 ? framesFlag : 0);
    const header = new Writer().uint(sequence | flags, 4).uint(this.#received, 4).uint(this.connectionId, 4).finish();
    return concat([header, seal(this.keys.send, sequence, header, body.bytes(messages).finish())]);
  }

  #noteNewest(sequence: number, ack: number, now: number): void {
    const gap = sequence - this.#received - 1, weight = 1 / 64;
    this.#received = sequence;
    this.loss = (1 - (1 - this.loss) * (1 - weight) ** gap) * (1 - weight);
    if (gap > 0) {
      this.#missed += gap;
      this.#reportPacket = Infinity;
    }
    if (ack <= this.#acknowledged) return;
    this.#acknowledged = ack;
    if (this.#sequence - ack > timedPackets) return;
    // A packet that waited out a frozen tab says nothing of the path, so one sample can move the figure only so far.
    const sample = Math.max(now - this.#sentAt[ack % timedPackets]!, 0);
    this.ping = this.ping ? mix(this.ping, Math.min(sample, 3 * this.ping + 50), 1 / 8) : sample;
  }
}
