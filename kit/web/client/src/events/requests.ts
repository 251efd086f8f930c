// Requests and their responses, which travel as reliable events; see docs/state-protocol.md.
import { textOf, utf8, Writer, type Reader } from "../bytes.js";
import { failureCauses, malformed, TickwireError } from "../errors.js";
import { decode } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import type { MessageType } from "../schema/schema.js";
import type { Member } from "../schema/shape.js";
import { checkSize } from "./limiter.js";

export const Kind = { request: 0, reply: 1, refusal: 2, failure: 3 } as const;
export const maxReliableEvent = 60 << 10;
const maxOutstanding = 1024, maxRefusalBytes = 1024;
const causeSize = 8;

export type RequestType = MessageType & { readonly reply: Member };
export type Handler = (request: unknown) => unknown;

export const encodeRequestMessage = (type: number, serial: number, kind: number, body: Uint8Array): Uint8Array =>
  new Writer().uvarint(type).uvarint(4 * serial + kind).bytes(body).finish();

/** Returns the body of a refusal. Its one cause is the FNV-1a hash of its text, so that errors.Is matches it on the server. */
export function encodeRefusal(reason: string): Uint8Array {
  const buffer = new Uint8Array(maxRefusalBytes), text = utf8(reason);
  const hash = text.reduce((sum, byte) => BigInt.asUintN(64, (sum ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n);
  return new Writer().u8(1).u64(hash).bytes(buffer.subarray(0, new TextEncoder().encodeInto(reason, buffer).written)).finish();
}

/** Returns the error that a refusal or a failure stands for. */
export function parseOutcome(kind: number, r: Reader): TickwireError {
  if (kind === Kind.refusal) {
    r.bytes(causeSize * r.u8());
    return new TickwireError("refused", textOf(r.bytes()));
  }
  const cause = failureCauses[r.u8()] ?? malformed("cause of a failure");
  return new TickwireError(cause, `the server could not answer: ${cause}`);
}

interface Asked {
  readonly type: RequestType;
  readonly deadline: number;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

export class Requests {
  readonly #asked = new Map<number, Asked>();
  #serial = 0;
  #answering = 0;

  constructor(
    private readonly send: (payload: Uint8Array, isAsking?: boolean) => void,
    private readonly handlers: ReadonlyMap<string, Handler>,
    private readonly report: (thrown: unknown) => void,
  ) {}

  ask(type: RequestType, body: Uint8Array, deadline: number): Promise<unknown> {
    if (this.#asked.size >= maxOutstanding) throw new TickwireError("too-many", `${maxOutstanding} requests await a response`);
    this.send(encodeRequestMessage(type.id, ++this.#serial, Kind.request, body), true);
    return new Promise((resolve, reject) => this.#asked.set(this.#serial, { type, deadline, resolve, reject }));
  }

  /** Takes what follows the type of a request or a response. */
  receive(type: RequestType, r: Reader): void {
    const head = r.uvarint(), serial = Math.floor(head / 4), kind = head % 4, asked = this.#asked.get(serial);
    if (kind === Kind.request) {
      this.#answer(type, serial, decode(type.shape, r.bytes())).catch(this.report);
    } else if (asked?.type === type) {
      if (kind === Kind.reply) asked.resolve(decode(type.reply.shape, r.bytes()));
      else asked.reject(parseOutcome(kind, r));
      this.#asked.delete(serial);
    }
  }

  /** Fails the requests whose time is up. */
  expire(now: number): void {
    for (const [serial, asked] of this.#asked) {
      if (now < asked.deadline) continue;
      asked.reject(new TickwireError("timeout", `${asked.type.name} got no response in time`));
      this.#asked.delete(serial);
    }
  }

  end(cause: TickwireError): void {
    for (const asked of this.#asked.values()) asked.reject(new TickwireError("disconnected", `the connection ended: ${cause.message}`, { cause }));
    this.#asked.clear();
  }

  async #answer(type: RequestType, serial: number, request: unknown): Promise<void> {
    const handler = this.handlers.get(type.name);
    const respond = (kind: number, body: Uint8Array) => this.send(encodeRequestMessage(type.id, serial, kind, body));
    const fail = (cause: (typeof failureCauses)[number]) => respond(Kind.failure, Uint8Array.of(failureCauses.indexOf(cause)));
    if (!handler || this.#answering >= maxOutstanding) return fail(handler ? "too-many" : "no-handler");

    let reply: unknown;
    this.#answering++;
    try {
      reply = await handler(request);
    } catch (thrown) {
      return respond(Kind.refusal, encodeRefusal(thrown instanceof Error ? thrown.message : String(thrown)));
    } finally {
      this.#answering--;
    }
    try {
      const body = encode(type.reply, reply);
      checkSize(type, body.length, maxReliableEvent);
      return respond(Kind.reply, body);
    } catch (thrown) {
      fail(thrown instanceof TickwireError && thrown.code === "too-large" ? "too-large" : "failed");
      throw thrown;
    }
  }
}
