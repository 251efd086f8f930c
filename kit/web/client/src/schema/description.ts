// The JSON that describes a game's networked types; see "Schema files" in docs/builds.md.
import { sha256 } from "@noble/hashes/sha2.js";
import { concat, Reader, textOf, utf8 } from "../bytes.js";
import { malformed } from "../errors.js";

/** A game's schema, as `tickwire-gen -schema` writes it. */
export interface Description {
  readonly hash?: string;
  readonly protocol: number;
  readonly position_step: number;
  readonly components?: readonly { readonly name: string; readonly fields?: readonly TypeDescription[] }[];
  readonly events?: readonly TypeDescription[];
  readonly inputs?: readonly TypeDescription[];
  readonly commands?: readonly TypeDescription[];
  readonly zeros?: Readonly<Record<string, string>>;
}

export interface TypeDescription {
  readonly name: string;
  readonly shape: string;
  readonly toserver?: boolean;
  readonly toclient?: boolean;
  readonly unreliable?: boolean;
  readonly reply?: string;
  readonly maxbytes?: number;
  readonly rate?: number;
}

const maxCompressed = 512 << 10, maxText = 4 << 20;
const unhashedKeys = new Set(["zeros", "maxbytes", "rate"]);

const digestOf = (text: Uint8Array) => new DataView(sha256(text).buffer).getBigUint64(0);

/** Returns the schema hash. It works that out for a description that lacks it, whose keys must be in the order in which Go wrote them. */
export function hashOf(description: Description): bigint {
  if (description.hash !== undefined) return /^[0-9a-f]{16}$/.test(description.hash) ? BigInt(`0x${description.hash}`) : malformed("schema hash");
  const text = JSON.stringify(description, (key, value: unknown) => (unhashedKeys.has(key) ? undefined : value));
  return digestOf(utf8(text.replace(/[<>&\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)));
}

/** Gathers the description that a server of another build sends. */
export class DescriptionDownload {
  readonly #pieces: Uint8Array[] = [];
  #size = 0;

  constructor(private readonly digest: bigint) {}

  /** Takes a piece. After the last it returns the description, which the platform inflates in the background. */
  add(message: Uint8Array): Promise<Description> | undefined {
    const r = new Reader(message), total = r.uint(4);
    if (total > maxCompressed || r.left === 0 || this.#size >= total) damaged();
    this.#size += r.left;
    this.#pieces.push(r.bytes());
    return this.#size < total ? undefined : this.#inflate().catch(damaged);
  }

  async #inflate(): Promise<Description> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    await new Blob([concat(this.#pieces)]).stream().pipeThrough(new DecompressionStream("deflate-raw")).pipeTo(new WritableStream({
      write(chunk) {
        size += chunk.length;
        if (size > maxText) damaged();
        chunks.push(chunk);
      },
    }));
    const text = concat(chunks);
    return (digestOf(text) === this.digest && (JSON.parse(textOf(text)) as Description | null)) || damaged();
  }
}

const damaged = (): never => malformed("description of the server's types");
