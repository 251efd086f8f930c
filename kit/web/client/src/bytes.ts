// The integers, blocks and text that every layer of the protocol is made of.
import { malformed } from "./errors.js";

export const noBytes: Uint8Array = new Uint8Array(0);

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const utf8 = (text: string): Uint8Array => encoder.encode(text);

/** Decodes UTF-8, with a replacement character for what is not valid. */
export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);

export function concat(parts: readonly Uint8Array[]) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Orders two runs of bytes as a dictionary would. It returns 0 if they are equal. */
export function compare(a: Uint8Array, b: Uint8Array): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    if (a[i] !== b[i]) return a[i]! - b[i]!;
  }
  return a.length - b.length;
}

/** Takes the lowest bits of an integer as two's complement. */
export const signed = (value: number, bits: number): number => (value << (32 - bits)) >> (32 - bits);

/** Reads little-endian bytes. It throws rather than run past their end. */
export class Reader {
  at = 0;

  constructor(readonly data: Uint8Array) {}

  get left(): number {
    return this.data.length - this.at;
  }

  peek(): number {
    return this.data[this.at] ?? malformed("data: it ends too soon");
  }

  u8(): number {
    const byte = this.peek();
    this.at++;
    return byte;
  }

  /** Reads an unsigned integer of up to 6 bytes. */
  uint(width: number): number {
    let value = 0;
    for (let i = 0, scale = 1; i < width; i++, scale *= 256) value += this.u8() * scale;
    return value;
  }

  u64(): bigint {
    return BigInt(this.uint(4)) | (BigInt(this.uint(4)) << 32n);
  }

  /** Reads a uvarint, and refuses one that a number can't hold exactly. */
  uvarint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (byte < 128 && value <= Number.MAX_SAFE_INTEGER) return value;
    }
    return malformed("uvarint");
  }

  uvarint64(): bigint {
    for (let value = 0n, shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.u8();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return value;
    }
    return malformed("uvarint");
  }

  varint(): number {
    const zigzag = this.uvarint();
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  /** Returns a view of the next bytes, by default of all that are left. */
  bytes(length = this.left): Uint8Array {
    if (length > this.left) malformed("data: it ends too soon");
    this.at += length;
    return this.data.subarray(this.at - length, this.at);
  }

  block(): Uint8Array {
    return this.bytes(this.uvarint());
  }
}

/** Writes what a Reader reads. */
export class Writer {
  readonly #bytes: number[] = [];

  get length(): number {
    return this.#bytes.length;
  }

  u8(byte: number): this {
    this.#bytes.push(byte);
    return this;
  }

  /** Writes the lowest bytes of an integer, up to 4. */
  uint(value: number, width: number): this {
    for (let i = 0; i < width; i++) this.u8((value >>> (8 * i)) & 255);
    return this;
  }

  u64(value: bigint): this {
    return this.uint(Number(value & 0xffffffffn), 4).uint(Number(value >> 32n), 4);
  }

  uvarint(value: number): this {
    for (; value > 127; value = Math.floor(value / 128)) this.u8((value % 128) | 128);
    return this.u8(value);
  }

  bytes(data: Uint8Array): this {
    for (const byte of data) this.#bytes.push(byte);
    return this;
  }

  block(data: Uint8Array): this {
    return this.uvarint(data.length).bytes(data);
  }

  finish(): Uint8Array {
    return Uint8Array.from(this.#bytes);
  }
}
