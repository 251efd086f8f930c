// The outline of MessagePack values. The library decodes and encodes each scalar, but containers are walked here, with the shape:
// the library would make every map an object, which has no room for keys such as structs or "__proto__", and could not say where a value ends.
import type { Reader, Writer } from "../bytes.js";
import { malformed } from "../errors.js";

export const nil = 0xc0;

export const isArrayTag = (tag: number): boolean => tag >> 4 === 9 || tag === 0xdc || tag === 0xdd;
export const isMapTag = (tag: number): boolean => tag >> 4 === 8 || tag === 0xde || tag === 0xdf;
export const isStringTag = (tag: number): boolean => tag >> 5 === 5 || (tag >= 0xd9 && tag <= 0xdb);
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
