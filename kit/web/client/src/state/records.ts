// Parses the records of a state packet; see docs/state-protocol.md.
import { noBytes, Reader, textOf } from "../bytes.js";
import { malformed } from "../errors.js";
import { isMove, readMove, type Move } from "./move.js";
import { readPlacement, readPose, type Dimensions, type Placement, type Pose } from "./pose.js";

export const fragmentSize = 1160;
/** Bounds the encoded fields of one entity, and a record that comes in fragments. */
export const maxFieldBytes = 2 ** 20 + 2 ** 12, maxRecordBytes = 4 * maxFieldBytes + 5;
const bundleSlots = 512, maxBundleBytes = 700;
const maxPrototype = 1 << 16, maxPrototypeName = 1024;

export interface Full {
  readonly kind: "full";
  readonly index: number;
  readonly generation: number;
  readonly prototype: number;
  readonly isPrivate: boolean;
  readonly placement: Placement;
  readonly pose: Pose;
  readonly entries: Uint8Array;
}

interface Delta {
  readonly index: number;
  readonly isPrivate: boolean;
  readonly pose: Pose;
  readonly entries: Uint8Array;
  readonly age: number;
}

/** A patch has dimensions only if it has a pose. */
export type Patch = Delta & { readonly kind: "patch"; readonly dimensions: Dimensions; readonly hasTurn: boolean };
export type Reparent = Delta & { readonly kind: "reparent"; readonly placement: Placement };
export type Bundle = { readonly kind: "bundle"; readonly slot: number; readonly skipped: bigint; readonly isLeaving: boolean; readonly members?: Uint8Array };
export type Fragment = { readonly kind: "fragment"; readonly serial: number; readonly size: number; readonly number: number; readonly data: Uint8Array };

export type StateRecord =
  | Move | Full | Patch | Reparent | Bundle | Fragment
  | { readonly kind: "leave"; readonly index: number; readonly isDeleted: boolean }
  | { readonly kind: "prototype"; readonly id: number; readonly name: string; readonly entries: Uint8Array }
  | { readonly kind: "interval"; readonly ticks: number };

/** Reads the records of a packet, or the one that came in fragments. */
export class RecordReader extends Reader {
  /** The generation of the parent that a record in fragments names, or 0. */
  parentGeneration = 0;
  #placement: Placement | undefined;

  constructor(data: Uint8Array, readonly tick: number, private readonly width: number) {
    super(data);
    if (tick === 0 || width < 1 || width > 3) malformed("tick or index width");
  }

  record(): StateRecord {
    const first = this.u8();
    if (isMove(first)) return readMove(this, first, this.width, false);
    if (first < 224) return this.#full(first);
    if (first < 228) return this.#patch(first, first & 1 ? 2 : 0, true);
    switch (first) {
      case 228:
        return readMove(this, this.u8(), this.width, true);
      case 229:
      case 230:
        return { kind: "leave", index: this.uint(this.width), isDeleted: first === 230 };
      case 231:
        return this.#prototype();
      case 232:
        return this.#fragment();
      case 236:
      case 237:
      case 238:
        return this.#bundle(first);
      case 240:
      case 241:
        return this.#reparent(first);
      case 242:
        return { kind: "interval", ticks: this.u8() || malformed("interval") };
      case 243: {
        const flags = this.u8();
        return flags < 4 ? this.#patch(flags, 3, (flags & 1) !== 0) : malformed("patch");
      }
      default:
        return malformed(`record ${first}`);
    }
  }

  #full(flags: number): Full {
    const index = this.uint(this.width), generation = this.uvarint(), prototype = this.uvarint();
    const placement = (this.#placement = flags & 1 ? (this.#placement ?? malformed("full state: it has no placement")) : readPlacement(this));
    const pose = readPose(this, placement.dimensions, (flags & 2) !== 0);
    return { kind: "full", index, generation, prototype, isPrivate: (flags & 16) !== 0, placement, pose, entries: flags & 4 ? this.block() : noBytes };
  }

  #patch(flags: number, dimensions: Dimensions, hasTurn: boolean): Patch {
    const index = this.uint(this.width), pose = readPose(this, dimensions, hasTurn);
    return { kind: "patch", index, isPrivate: (flags & 2) !== 0, dimensions, hasTurn, pose, entries: this.block(), age: this.uvarint() };
  }

  #reparent(flags: number): Reparent {
    const index = this.uint(this.width), placement = readPlacement(this), pose = readPose(this, placement.dimensions, true);
    return { kind: "reparent", index, isPrivate: (flags & 1) !== 0, placement, pose, entries: this.block(), age: this.uvarint() };
  }

  #prototype(): StateRecord {
    const id = this.uvarint(), name = this.block();
    if (id > maxPrototype || name.length > maxPrototypeName) malformed("prototype");
    return { kind: "prototype", id, name: textOf(name), entries: this.block() };
  }

  #fragment(): Fragment {
    const serial = this.uvarint(), size = this.uvarint(), number = this.uvarint();
    if (size > maxRecordBytes || number * fragmentSize >= size) malformed("fragment");
    return { kind: "fragment", serial, size, number, data: this.bytes(Math.min(fragmentSize, size - number * fragmentSize)) };
  }

  #bundle(first: number): Bundle {
    const bundle = { kind: "bundle", slot: this.uvarint(), skipped: this.uvarint64(), isLeaving: first === 238 } as const;
    const members = first === 236 ? this.block() : undefined;
    if (bundle.slot >= bundleSlots || (members?.length ?? 0) > maxBundleBytes) malformed("bundle");
    return members ? { ...bundle, members } : bundle;
  }
}
