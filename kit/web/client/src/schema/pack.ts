// Reads MessagePack a piece at a time, as a shape directs. The library's Decoder takes only whole values, and loses what the protocol needs:
// where a value ends, whether a number came as an integer or a float, and map keys such as structs or "__proto__".
import { decodeTimestampExtension, ExtData } from "@msgpack/msgpack";
import { signed, textOf, type Reader, type Writer } from "../bytes.js";
import { malformed } from "../errors.js";

export const nil = 0xc0;
const timestampType = 255;

export const isArrayTag = (tag: number): boolean => tag >> 4 === 9 || tag === 0xdc || tag === 0xdd;
export const isMapTag = (tag: number): boolean => tag >> 4 === 8 || tag === 0xde || tag === 0xdf;
const isStringTag = (tag: number): boolean => tag >> 5 === 5 || (tag >= 0xd9 && tag <= 0xdb);
export const isFloatTag = (tag: number): boolean => tag === 0xca || tag === 0xcb;

const bigEndian = (r: Reader, width: number) => r.bytes(width).reduce((value, byte) => value * 256 + byte, 0);

/** Reads the head of an array or a map, and returns its count. That is never more than the bytes that are left. */
export function readCount(r: Reader, isTag: (tag: number) => boolean): number {
  const tag = r.u8();
  if (!isTag(tag)) malformed("value: an array or a map is missing");
  const count = tag < nil ? tag & 15 : bigEndian(r, tag & 1 ? 4 : 2);
  return count <= r.left ? count : malformed("value: it ends too soon");
}

export function writeCount(w: Writer, count: number, isMap: boolean): void {
  if (count < 16) w.u8((isMap ? 0x80 : 0x90) | count);
  else if (count < 65536) w.u8(isMap ? 0xde : 0xdc).u8(count >> 8).u8(count & 255);
  else w.u8(isMap ? 0xdf : 0xdd).bytes(Uint8Array.of(count >>> 24, count >> 16, count >> 8, count));
}

/** Returns the bytes of the next value, whatever it is. */
export function cutValue(r: Reader): Uint8Array {
  const start = r.at;
  for (let pending = 1; pending > 0; pending--) {
    const tag = r.peek();
    if (isArrayTag(tag)) pending += readCount(r, isArrayTag);
    else if (isMapTag(tag)) pending += 2 * readCount(r, isMapTag);
    else r.bytes(scalarSize(r, r.u8()));
  }
  return r.data.subarray(start, r.at);
}

/** Reads a value that is neither an array nor a map. An integer is a bigint only if a number would not be exact. */
export function readScalar(r: Reader): unknown {
  const tag = r.u8();
  if (tag < 0x80 || tag >= 0xe0) return signed(tag, 8);
  if (isArrayTag(tag) || isMapTag(tag)) malformed("value: a scalar is missing");
  const data = r.bytes(scalarSize(r, tag)), view = new DataView(data.buffer, data.byteOffset, data.length);
  if (isStringTag(tag)) return textOf(data);
  if (tag < 0xc4) return tag === nil ? null : tag === 0xc3;
  if (tag <= 0xc6) return data.slice();
  if (isFloatTag(tag)) return tag === 0xca ? view.getFloat32(0) : view.getFloat64(0);
  if (tag >= 0xcc && tag <= 0xd3) {
    const bits = data.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n), value = tag >= 0xd0 ? BigInt.asIntN(8 * data.length, bits) : bits;
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  const body = data.slice(1);
  return data[0] === timestampType && [4, 8, 12].includes(body.length) ? decodeTimestampExtension(body) : new ExtData(view.getInt8(0), body);
}

/** Returns how many bytes follow a scalar's tag and length. */
function scalarSize(r: Reader, tag: number): number {
  if (tag === 0xc1) malformed("value: its tag is not in use");
  if (tag >> 5 === 5) return tag & 31; // a short str
  if (tag < 0xc4 || tag >= 0xe0) return 0; // a small integer, nil or a bool
  if (tag <= 0xc6) return bigEndian(r, 1 << (tag - 0xc4)); // a bin
  if (tag <= 0xc9) return bigEndian(r, 1 << (tag - 0xc7)) + 1; // an ext
  if (tag <= 0xd3) return 1 << (tag & 3); // a float or an integer
  if (tag <= 0xd8) return (1 << (tag - 0xd4)) + 1; // an ext of a fixed size
  return bigEndian(r, 1 << (tag - 0xd9)); // a str
}
