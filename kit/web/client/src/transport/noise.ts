// The initiator of Noise_NK_25519_AESGCM_SHA256. It follows the Noise specification, on the primitives of the noble libraries.
import { gcm } from "@noble/ciphers/aes.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concat, noBytes, utf8 } from "../bytes.js";

export const keySize = 32;

/** Each direction of a connection has its own key. */
export interface Keys {
  readonly send: Uint8Array;
  readonly receive: Uint8Array;
}

function cipher(key: Uint8Array, counter: number, associated: Uint8Array) {
  const nonce = new Uint8Array(12);
  new DataView(nonce.buffer).setUint32(8, counter);
  return gcm(key, nonce, associated);
}

export const seal = (key: Uint8Array, counter: number, associated: Uint8Array, plain: Uint8Array): Uint8Array =>
  cipher(key, counter, associated).encrypt(plain);

/** Returns undefined for bytes that were not sealed with that key, counter and associated data. */
export function unseal(key: Uint8Array, counter: number, associated: Uint8Array, sealed: Uint8Array): Uint8Array | undefined {
  try {
    return cipher(key, counter, associated).decrypt(sealed);
  } catch {
    return undefined;
  }
}

function derive(chainingKey: Uint8Array, secret: Uint8Array): [Uint8Array, Uint8Array] {
  const output = hkdf(sha256, secret, chainingKey, noBytes, 2 * keySize);
  return [output.slice(0, keySize), output.slice(keySize)];
}

/** Returns undefined for a public key of low order, which gives no secret. */
function agree(privateKey: Uint8Array, publicKey: Uint8Array): Uint8Array | undefined {
  try {
    return x25519.getSharedSecret(privateKey, publicKey);
  } catch {
    return undefined;
  }
}

const mixHash = (hash: Uint8Array, data: Uint8Array): Uint8Array => sha256(concat([hash, data]));

export interface Initiator {
  /** The first message, which may be sent any number of times. */
  readonly message: Uint8Array;
  /** Reads the second message. It returns undefined for a forged one, and may then be tried with another. */
  finish(reply: Uint8Array): { payload: Uint8Array; keys: Keys } | undefined;
}

/** Encrypts a payload to the server's key. It returns undefined if that is no usable key. */
export function initiate(ephemeral: Uint8Array, serverKey: Uint8Array, prologue: Uint8Array, payload: Uint8Array): Initiator | undefined {
  const name = utf8("Noise_NK_25519_AESGCM_SHA256".padEnd(keySize, "\0"));
  const ownKey = x25519.getPublicKey(ephemeral), firstSecret = agree(ephemeral, serverKey);
  if (!firstSecret) return undefined;
  const hash = [prologue, serverKey, ownKey].reduce(mixHash, name);
  const [chainingKey, key] = derive(name, firstSecret);
  const sealed = seal(key, 0, hash, payload);
  return {
    message: concat([ownKey, sealed]),
    finish(reply) {
      const theirKey = reply.subarray(0, keySize), secret = agree(ephemeral, theirKey);
      if (!secret) return undefined;
      const [lastChainingKey, replyKey] = derive(chainingKey, secret);
      const opened = unseal(replyKey, 0, [sealed, theirKey].reduce(mixHash, hash), reply.subarray(keySize));
      const [send, receive] = derive(lastChainingKey, noBytes);
      return opened && { payload: opened, keys: { send, receive } };
    },
  };
}
