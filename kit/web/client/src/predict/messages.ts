// The messages of prediction; see docs/state-protocol.md.
import { compare, noBytes, Reader, signed, Writer } from "../bytes.js";
import { malformed } from "../errors.js";

/** Time is counted in subticks, so many to a tick of the nominal rate. */
export const subticks = 16;
const rateUnit = 4096, residualsPerStep = 65536;
/** A message takes no further frame or command once it would pass these many bytes. */
const inputsBudget = 600, commandsBudget = 1100;

export interface InputFrame {
  readonly tick: number;
  /** How many subticks before that tick lay the world that the player was looking at. */
  readonly viewDelay: number;
  readonly encoded: Uint8Array;
}

/** Encodes a stamp, and frames of consecutive ticks, the newest first. */
export function encodeInputs(stamp: number, frames: readonly InputFrame[]): Uint8Array {
  const w = new Writer().uint(stamp, 2);
  if (frames[0]) w.uint(frames[0].tick, 4);
  for (const [i, { viewDelay, encoded }] of frames.entries()) {
    const inputs = i > 0 && compare(encoded, frames[i - 1]!.encoded) === 0 ? noBytes : encoded;
    if (i > 0 && w.length + inputs.length > inputsBudget) break;
    w.uvarint(viewDelay).block(inputs);
  }
  return w.finish();
}

export interface Receipt {
  readonly tick: number;
  readonly behind: number;
  readonly clock: number;
  /** The server's real ticks for each nominal one. */
  readonly rate: number;
  /** The stamp of the slowest message, and the server's clock when that was read. */
  readonly answer: { readonly stamp: number; readonly readAt: number } | undefined;
}

export function parseReceipt(data: Uint8Array): Receipt {
  const r = new Reader(data);
  return {
    tick: r.uint(4), behind: r.u8(), clock: r.uint(4), rate: r.uint(2) / rateUnit || malformed("receipt"),
    answer: r.left > 0 ? { stamp: r.uint(2), readAt: r.uint(2) } : undefined,
  };
}

export function encodeCommands(first: number, commands: readonly { type: number; tick: number; encoded: Uint8Array }[]): Uint8Array {
  const w = new Writer().uvarint(first);
  for (const [i, { type, tick, encoded }] of commands.entries()) {
    if (i > 0 && w.length + encoded.length > commandsBudget) break;
    w.uvarint(type).uvarint(tick).block(encoded);
  }
  return w.finish();
}

export function encodeQuery(entities: readonly { index: number; isPlaced: boolean }[], asksOfCommands: boolean): Uint8Array {
  const w = new Writer().uvarint(2 * entities.length + Number(asksOfCommands));
  for (const { index, isPlaced } of entities) w.uvarint(4 * index + Number(isPlaced));
  return w.finish();
}

/** What a report says of one entity. Residuals are in steps. */
export interface Answer {
  readonly index: number;
  /** The entity last changed so many ticks before the report's. */
  readonly age: number;
  readonly isRounded: boolean;
  /** The residuals of X, of Y, and of the angle or Z. */
  readonly residuals: readonly number[];
  readonly fineRotation: bigint;
  readonly fieldResiduals: ReadonlyMap<number, readonly number[]>;
}

export interface Report {
  readonly tick: number;
  /** How many of the client's commands had acted by the end of that tick, and how many had arrived. */
  readonly acted: number;
  readonly arrived: number;
  readonly answers: readonly Answer[];
}

export function parseReport(data: Uint8Array): Report {
  const r = new Reader(data), tick = r.uint(4), acted = r.uvarint(), arrived = acted + r.uvarint(), answers: Answer[] = [];
  while (r.left > 0) {
    const flags = r.u8();
    if (flags & 1) malformed("report: it answers for a spawn, and the client asked about none");
    answers.push({
      index: r.uvarint(), age: r.uvarint(), isRounded: (flags & 2) !== 0, residuals: [8, 16, 32].map((bit) => (flags & bit ? readResidual(r) : 0)),
      fineRotation: flags & 64 ? r.u64() : 0n, fieldResiduals: parseFieldResiduals(new Reader(flags & 4 ? r.block() : noBytes)),
    });
  }
  return { tick, acted, arrived, answers };
}

const readResidual = (r: Reader) => signed(r.uint(2), 16) / residualsPerStep;

function parseFieldResiduals(r: Reader): Map<number, number[]> {
  const fields = new Map<number, number[]>();
  while (r.left > 0) {
    const residuals: number[] = [];
    fields.set(r.uvarint(), residuals);
    for (let count = r.uvarint(); count > 0; count--) residuals.push(readResidual(r));
  }
  return fields;
}
