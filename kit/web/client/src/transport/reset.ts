import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { compare, textOf } from "../bytes.js";
import type { Grant } from "./handshake.js";

const magic = "TWR", echoSize = 8, proofSize = 12;
/** Bounds the unanswered packets that a reset may echo. */
const maxEchoes = 128;

/** Decides whether to believe a stateless reset, by which a server says that it no longer knows the connection. */
export class ResetWatch {
  #echoes: Uint8Array[] = [];
  #resetAt = Infinity;

  constructor(private readonly grant: Pick<Grant, "provesResets" | "resetToken">) {}

  sent(packet: Uint8Array): void {
    if (this.#echoes.push(packet.subarray(-echoSize)) > maxEchoes) this.#echoes.shift();
  }

  serverHeard(): void {
    this.#echoes = [];
    this.#resetAt = Infinity;
  }

  /** Takes a connectionless payload, and reports whether it is a credible reset. */
  receive(payload: Uint8Array, now: number): boolean {
    const echo = payload.subarray(magic.length, -proofSize), { provesResets, resetToken } = this.grant;
    if (textOf(payload.subarray(0, magic.length)) !== magic || !this.#echoes.some((sent) => compare(sent, echo) === 0)) return false;
    if (provesResets && compare(hmac(sha256, resetToken, echo).subarray(0, proofSize), payload.subarray(-proofSize)) !== 0) return false;
    this.#resetAt = Math.min(this.#resetAt, now);
    return true;
  }

  /** A reset counts once the server has stayed silent for 500 ms, or for two round trips up to 2 s. */
  wasReset(now: number, ping: number): boolean {
    return now - this.#resetAt >= Math.min(Math.max(500, 2 * ping), 2000);
  }
}
