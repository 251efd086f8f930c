import { Reader, Writer } from "../bytes.js";
import { invalid, malformed } from "../errors.js";
import { Opcode } from "../opcodes.js";
import { decode } from "../schema/decode.js";
import { encode } from "../schema/encode.js";
import { typeNamed, type MessageType, type Schema } from "../schema/schema.js";
import { Limiter } from "./limiter.js";
import { maxReliableEvent, Requests, type Handler, type RequestType } from "./requests.js";

const maxUnreliableEvent = 1100;

export interface NetworkHost {
  readonly handlers: ReadonlyMap<string, Handler>;
  event(name: string, value: unknown): void;
  report(thrown: unknown): void;
}

const isRequest = (type: MessageType): type is RequestType => type.reply !== undefined;

/** Encodes and decodes one session's events and requests. */
export class Network {
  readonly requests: Requests;
  readonly #limiter = new Limiter();

  constructor(
    private readonly schema: Schema,
    private readonly transmit: (opcode: number, data: Uint8Array, isReliable: boolean) => void,
    private readonly host: NetworkHost,
    /** Returns the tick and the count of commands that the server holds a request for, if the client predicts a player. */
    requestWait: () => [tick: number, commands: number] | undefined,
  ) {
    const send = (payload: Uint8Array, isAsking?: boolean) => {
      const wait = isAsking && requestWait();
      if (wait) transmit(Opcode.laterEvent, new Writer().uint(wait[0], 4).uint(wait[1], 4).bytes(payload).finish(), true);
      else transmit(Opcode.event, payload, true);
    };
    this.requests = new Requests(send, host.handlers, (thrown) => host.report(thrown));
  }

  send(name: string, value: unknown, now: number): void {
    const type = typeNamed(this.schema.events, name, "event");
    if (isRequest(type)) invalid(`${name} is a request, so ask it`);
    const payload = new Writer().uvarint(type.id).bytes(this.#encode(type, value, now)).finish();
    this.transmit(type.isReliable ? Opcode.event : Opcode.lossyEvent, payload, type.isReliable);
  }

  ask(name: string, value: unknown, now: number, timeout: number): Promise<unknown> {
    const type = typeNamed(this.schema.events, name, "request");
    if (!isRequest(type)) invalid(`${name} has no reply, so send it`);
    return this.requests.ask(type, this.#encode(type, value, now), now + timeout);
  }

  /** Hands an event, a request or a response to whoever waits for it. */
  dispatch(payload: Uint8Array): void {
    const r = new Reader(payload), type = this.schema.events[r.uvarint()] ?? malformed("event: there is no such type");
    if (isRequest(type)) this.requests.receive(type, r);
    else this.host.event(type.name, decode(type.shape, r.bytes()));
  }

  #encode(type: MessageType, value: unknown, now: number): Uint8Array {
    if (!type.toServer) invalid(`${type.name} does not go to the server`);
    const body = encode(type, value);
    this.#limiter.spend(type, body.length, type.isReliable ? maxReliableEvent : maxUnreliableEvent, now);
    return body;
  }
}
