import { concat, Reader } from "../bytes.js";
import { malformed } from "../errors.js";
import { fragmentSize, RecordReader, type Fragment } from "./records.js";

const slots = 8, parentByte = 233;

/** Gathers the fragments of large records. They are kept as they come, so memory follows what was received and not what was promised. */
export class Assemblies {
  /** A slot has no parts once its record is complete. */
  readonly #slots: { serial: number; size: number; parts: Map<number, Uint8Array> | undefined }[] = [];

  /** Returns a reader of the record that a fragment completes, if any. */
  add({ serial, size, number, data }: Fragment): RecordReader | undefined {
    if (this.#slots[serial % slots]?.serial !== serial) this.#slots[serial % slots] = { serial, size, parts: new Map() };
    const slot = this.#slots[serial % slots]!, { parts } = slot;
    if (!parts) return undefined;
    if (slot.size !== size) malformed("fragment: those of one record disagree on its size");
    if (parts.set(number, data).size * fragmentSize < size) return undefined;

    slot.parts = undefined;
    const whole = new Reader(concat(Array.from({ length: parts.size }, (_, i) => parts.get(i)!)));
    const tick = whole.uint(4), width = whole.u8(), record = new RecordReader(whole.bytes(), tick, width);
    if (record.peek() === parentByte) {
      record.u8();
      record.parentGeneration = record.uvarint();
    }
    return record;
  }
}
