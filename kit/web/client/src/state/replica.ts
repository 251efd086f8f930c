import { Reader, signed, Writer } from "../bytes.js";
import { malformed } from "../errors.js";
import type { Schema } from "../schema/schema.js";
import { Applier } from "./applier.js";
import { Ghosts } from "./ghosts.js";
import { RecordReader } from "./records.js";

/** After so many packets in a row were lost, deltas may lack their bases. The server takes up to so many ticks to send what is missing. */
const longLoss = 3, repairTicks = 32;

export interface Header {
  readonly width: number;
  readonly isStreaming: boolean;
  readonly epoch: number;
  readonly sequence: number;
  readonly tick: number;
}

export function readHeader(r: Reader): Header {
  const flags = r.u8();
  if (!(flags & 8)) malformed("state packet: it is of version 1");
  return { width: (flags & 3) + 1, isStreaming: (flags & 4) !== 0, epoch: flags >> 4, sequence: r.uint(2), tick: r.uint(4) };
}

/** Takes state packets in order, acknowledges them, and asks for a resync when one can't be applied. */
export class Replica {
  readonly ghosts = new Ghosts();
  /** The tick of the newest packet. */
  tick = 0;
  /** The last tick before that one whose packets all came. An entity that those did not mention was at rest. */
  wholeTick = 0;
  isComplete = false;

  #applier: Applier;
  #epoch = 0;
  #wantsResync = false;
  /** The newest sequence taken in this epoch, and a bit for each of the 64 before it. */
  #sequence: number | undefined;
  #earlier = 0n;
  /** Until this tick an entity may have moved though no record of it was applied. */
  #repairedBy = 0;

  constructor(private readonly schema: Schema) {
    this.#applier = new Applier(schema, this.ghosts);
  }

  /** Reports whether the packet was taken. It throws for one that can't be applied, and then takes none until the server starts again. */
  apply(packet: Uint8Array): boolean {
    const r = new Reader(packet), { width, isStreaming, epoch, sequence, tick } = readHeader(r);
    const records = new RecordReader(r.bytes(), tick, width);
    if (this.#wantsResync && epoch === (this.#epoch + 1) % 16) this.#startEpoch(epoch);
    const last = this.#sequence, gap = (sequence - (last ?? 0)) & 0xffff;
    const isNewest = last === undefined || tick > this.tick || (tick === this.tick && signed(gap, 16) > 0);
    if (this.#wantsResync || epoch !== this.#epoch || !isNewest) return false;

    if (last !== undefined && gap > longLoss) this.#repairedBy = tick + repairTicks;
    if (tick > Math.max(this.tick, this.#repairedBy) && gap === 1) this.wholeTick = this.tick;
    this.tick = tick;
    try {
      this.#applier.applyPacket(records);
    } catch (thrown) {
      this.resync();
      throw thrown;
    }
    this.#earlier = last === undefined || gap > 64 ? 0n : BigInt.asUintN(64, (((this.#earlier << 1n) | 1n) << BigInt(gap)) >> 1n);
    this.#sequence = sequence;
    this.isComplete = !isStreaming;
    return true;
  }

  /** Asks the server to start again. */
  resync(): void {
    this.#wantsResync = true;
    this.isComplete = false;
  }

  /** Returns the acknowledgement, once there is something to say. */
  ack(): Uint8Array | undefined {
    if (this.#sequence === undefined && !this.#wantsResync) return undefined;
    return new Writer().u8((this.#epoch << 4) | Number(this.#wantsResync)).uint(this.#sequence ?? 0, 2).u64(this.#earlier).finish();
  }

  #startEpoch(epoch: number): void {
    this.#epoch = epoch;
    this.#wantsResync = false;
    this.#sequence = undefined;
    this.#earlier = 0n;
    this.ghosts.clear();
    this.#applier = new Applier(this.schema, this.ghosts);
  }
}
