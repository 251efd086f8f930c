// The frames of the reliable streams; see docs/transport-protocol.md.
import type { Reader, Writer } from "../bytes.js";
import { malformed } from "../errors.js";

export const Stream = { control: 0, messages: 1, files: 2 } as const;
export const maxFrames = 16;
export const maxSegment = 1195;
/** The most that a frame adds to its data. */
export const frameOverhead = 5;

const ackBit = 4, moreBit = 128;

export interface Frame {
  readonly stream: number;
  readonly isAck: boolean;
  /** The low 16 bits of a segment's number. In an acknowledgement, of the first that has not been consumed. */
  readonly number: number;
  /** The segment. In an acknowledgement, a bitmap of those that are held. */
  readonly data: Uint8Array;
}

export function readFrames(r: Reader): Frame[] {
  const frames: Frame[] = [];
  while (frames.length < maxFrames) {
    const head = r.u8(), stream = head & ~(ackBit | moreBit);
    const frame = { stream, isAck: (head & ackBit) !== 0, number: r.uint(2), data: r.block() };
    if (stream > Stream.files || frame.data.length > maxSegment || (!frame.isAck && frame.data.length === 0)) break;
    frames.push(frame);
    if (!(head & moreBit)) return frames;
  }
  return malformed("frame");
}

export function writeFrames(w: Writer, frames: readonly Frame[]): void {
  frames.forEach(({ stream, isAck, number, data }, i) => {
    w.u8(stream | (isAck ? ackBit : 0) | (i < frames.length - 1 ? moreBit : 0)).uint(number, 2).block(data);
  });
}
