// The client's side of the sealed handshake; see docs/transport-protocol.md.
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { concat, Reader, textOf, utf8 } from "../bytes.js";
import { malformed, TickwireError } from "../errors.js";
import { parseExplanation } from "./explanation.js";
import { initiate, keySize, type Initiator, type Keys } from "./noise.js";

const marker = Uint8Array.of(255, 255, 255, 255);
const magic = "TWS2";
const challengeSize = 104, pieceSize = 1008;
/** A step is repeated after a random time between these, in milliseconds. */
const minRetry = 200, maxRetry = 600;

/** Returns what follows the marker of a connectionless datagram, or undefined for any other. */
export const connectionless = (datagram: Uint8Array): Uint8Array | undefined =>
  marker.every((byte, i) => datagram[i] === byte) ? datagram.subarray(marker.length) : undefined;

export interface Request {
  readonly userInfo: Uint8Array;
  readonly hello: Uint8Array;
  /** The pinned key, in lower-case hex. */
  readonly serverKey: string | undefined;
  /** Returns so many bytes that nobody can guess. */
  readonly random: (length: number) => Uint8Array;
}

/** What the server grants a client that it accepts. */
export interface Grant {
  readonly keys: Keys;
  readonly userId: number;
  readonly connectionId: number;
  /** The milliseconds of silence that the server sits out, or 0. */
  readonly resumeLimit: number;
  /** Is set if the server's key outlasts a restart, so that it can prove a reset. */
  readonly provesResets: boolean;
  readonly resetToken: Uint8Array;
  readonly welcome: Uint8Array;
}

export class Handshake {
  #connect: { initiator: Initiator; datagrams: Uint8Array[] } | undefined;
  #nextSend = -Infinity;

  constructor(private readonly request: Request) {}

  /** Goes back to asking for a challenge. */
  restart(): void {
    this.#connect = undefined;
    this.#nextSend = -Infinity;
  }

  /** Returns the datagrams that are due. */
  poll(now: number): Uint8Array[] {
    if (now < this.#nextSend) return [];
    this.#nextSend = now + minRetry + (this.request.random(1)[0]! / 256) * (maxRetry - minRetry);
    return this.#connect?.datagrams ?? [concat([marker, utf8("getchallenge sealed1 sealed2\n".padEnd(challengeSize, "\0"))])];
  }

  /** Takes a connectionless payload. It returns the grant once there is one, and throws for a refusal. */
  receive(payload: Uint8Array): Grant | undefined {
    const [text = ""] = textOf(payload).split("\0", 1);
    if (text.startsWith("lYou have been banned")) throw parseExplanation(text.slice(1), true);
    if (!this.#connect) {
      if (text.startsWith("A00000000 ")) this.#answerChallenge(text);
    } else if (text === "9Bad challenge.\n") {
      this.#connect = undefined; // it expired, or the client's address changed
    } else if (text.startsWith("9")) {
      throw parseExplanation(text.slice(1), true);
    } else if (text.startsWith(magic)) {
      const verdict = this.#connect.initiator.finish(payload.subarray(magic.length));
      return verdict && parseVerdict(new Reader(verdict.payload), verdict.keys);
    }
    return undefined;
  }

  #answerChallenge(text: string): void {
    const { userInfo, hello, serverKey, random } = this.request;
    const [, challenge, key] = /^A00000000 (\d{1,10}) .* sealed2 ([0-9a-f]{64})\b/.exec(text) ?? [];
    if (!key) throw new TickwireError("version", "the server does not offer the sealed2 handshake");
    if (serverKey && key !== serverKey) throw new TickwireError("key-mismatch", `the server's key is not the pinned one: it offered ${key}`);

    // The server tells connects apart by their lines, so each has a new cdkey.
    const line = `connect 48 ${challenge} "\\prot\\3\\unique\\-1\\raw\\steam\\cdkey\\${bytesToHex(random(16))}" "\\name\\sealed"`;
    const prologue = utf8(`${line}\n${magic}`), payload = concat([Uint8Array.of(userInfo.length), userInfo, hello]);
    const initiator = initiate(random(keySize), hexToBytes(key), prologue, payload) ?? malformed("key of the server");
    const count = Math.ceil(initiator.message.length / pieceSize);
    const datagrams = Array.from({ length: count }, (_, index) =>
      concat([marker, prologue, Uint8Array.of(index, count), initiator.message.subarray(index * pieceSize, (index + 1) * pieceSize)]));
    this.#connect = { initiator, datagrams };
    this.#nextSend = -Infinity;
  }
}

function parseVerdict(r: Reader, keys: Keys): Grant {
  const verdict = r.u8();
  if (verdict === 0) throw parseExplanation(textOf(r.bytes()), true);
  if (verdict !== 1) malformed("answer to connect");
  return { keys, userId: r.uint(4), connectionId: r.uint(4), resumeLimit: r.uint(4), provesResets: r.u8() !== 0, resetToken: r.bytes(16), welcome: r.bytes() };
}
