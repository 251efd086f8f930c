// The small messages that start, steer and end a session; see docs/state-protocol.md.
import { bytesToHex } from "@noble/hashes/utils.js";
import { Reader, textOf, utf8, Writer } from "./bytes.js";
import { invalid, malformed } from "./errors.js";
import { entityId } from "./schema/decode.js";
import type { EntityId } from "./types.js";

const helloVersion = 2, numberedBit = 128;
const maxToken = 8 << 10, maxTickRate = 1000;

export function encodeHello(schemaHash: bigint, buildNumber: number, token: Uint8Array): Uint8Array {
  if (token.length > maxToken) invalid(`the token takes ${token.length} bytes, and the limit is ${maxToken}`);
  const w = new Writer().bytes(utf8("TW")).u8(helloVersion | (buildNumber ? numberedBit : 0)).u64(schemaHash);
  return (buildNumber ? w.uint(buildNumber, 4) : w).bytes(token).finish();
}

/** A welcome has the digest of the server's description if the client is of another build. */
export function parseWelcome(data: Uint8Array): { tickRate: number; digest: bigint | undefined } {
  const r = new Reader(data), tickRate = r.uint(2);
  if (tickRate < 1 || tickRate > maxTickRate) malformed("welcome");
  return { tickRate, digest: r.left > 0 && r.u8() & 1 ? r.u64() : undefined };
}

const readEntity = (r: Reader) => entityId(r.uint(4), r.uint(4));

/** No entity has the id that stands for none. */
export const parseAttach = (data: Uint8Array): EntityId => readEntity(new Reader(data));

/** Returns the deleted entities that the reliable events of a tick name. */
export function parseMentions(data: Uint8Array): { tick: number; entities: EntityId[] } {
  const r = new Reader(data), tick = r.uint(4), entities: EntityId[] = [];
  while (r.left > 0) entities.push(readEntity(r));
  return { tick, entities };
}

/** Where a server sends its client. */
export interface Redirect {
  /** Is "host:port/room?seat=TOKEN", in which each part may be missing. */
  readonly address: string;
  /** The other server's key in hex, if it is to be pinned. */
  readonly serverKey: string | undefined;
  readonly token: Uint8Array;
}

export function parseRedirect(data: Uint8Array): Redirect {
  const r = new Reader(data), key = r.bytes(32);
  return { serverKey: key.some(Boolean) ? bytesToHex(key) : undefined, address: textOf(r.bytes(r.uint(2))), token: r.bytes() };
}

/** How a client returns from a trip that fails, and for how many milliseconds it tries. */
export interface WayBack {
  readonly timeout: number;
  readonly token: Uint8Array;
  readonly seat: string;
}

export function parseTrip(data: Uint8Array): [WayBack, Redirect] {
  const r = new Reader(data), timeout = r.uint(4), tokenLength = r.uint(2), seatLength = r.u8();
  return [{ timeout, token: r.bytes(tokenLength), seat: textOf(r.bytes(seatLength)) }, parseRedirect(r.bytes())];
}
