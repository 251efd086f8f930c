import { Reader, textOf, utf8 } from "../bytes.js";
import type { Link } from "../carrier/link.js";
import { TickwireError } from "../errors.js";
import type { Traffic } from "../traffic.js";
import { Channel } from "./channel.js";
import { parseExplanation } from "./explanation.js";
import { connectionless, Handshake, type Grant, type Request } from "./handshake.js";
import { encodeMessage, Engine, readMessage, type Message } from "./messages.js";
import { ResetWatch } from "./reset.js";

export const maxUnreliable = 1200, maxReliable = 65530;
/** Bounds the unreliable messages that wait for a flush. The oldest is dropped first. */
const maxQueued = 256;

// Times are in milliseconds.
const connectTimeout = 15_000;
const timeout = 30_000;
/** The client outwaits the server's resume window by this much. */
const resumeGrace = 2000;
const keepAlive = 100;
const goodbyeCopies = 3;

export interface ConnectionEvents {
  accepted(welcome: Uint8Array): void;
  message(message: Message, at: number): void;
}

/** One sealed connection, from its handshake to its end, over whichever carrier the link has open. */
export class Connection {
  #open: { grant: Grant; channel: Channel; reset: ResetWatch } | undefined;
  readonly #handshake: Handshake;
  #carriers = 0;
  #lastHeard: number;
  #lastSent = -Infinity;
  #unreliable: Uint8Array[] = [];
  #isClosed = false;

  constructor(readonly link: Link, request: Request, private readonly traffic: Traffic, private readonly events: ConnectionEvents, now: number) {
    this.#handshake = new Handshake(request);
    this.#lastHeard = now;
    link.patient = true;
  }

  get channel(): Channel | undefined {
    return this.#open?.channel;
  }

  silence(now: number): number {
    return now - this.#lastHeard;
  }

  /** Reads what has come, and applies the timeouts. It throws the reason if the connection has ended. */
  receive(now: number): void {
    for (const { datagram, at } of this.link.poll(now)) {
      if (this.#isClosed) return;
      this.traffic.received(datagram.length);
      if (!this.#take(datagram, at)) this.traffic.dropped++;
    }
    const open = this.#open, silence = this.silence(now);
    if (!open) {
      const { url, kind, lastFailure } = this.link;
      if (silence >= connectTimeout) throw new TickwireError("no-answer", `no answer from ${url.origin}${url.pathname}${lastFailure && !kind ? `: ${lastFailure}` : ""}`);
      return;
    }
    if (open.reset.wasReset(now, open.channel.ping)) throw new TickwireError("reset", "the server has restarted, or has ended this connection");
    if (silence > Math.max(timeout, open.grant.resumeLimit + resumeGrace)) throw new TickwireError("timeout", "the server has stopped answering");
    if (open.channel.isExhausted) throw new TickwireError("exhausted", "the sequence numbers are used up");
  }

  send(opcode: number, data: Uint8Array, isReliable: boolean): void {
    const limit = isReliable ? maxReliable : maxUnreliable;
    if (data.length > limit) throw new TickwireError("too-large", `a message takes ${data.length} bytes, and the limit is ${limit}`);
    const message = encodeMessage(opcode, data);
    if (isReliable) this.#open?.channel.outgoing.queue(message);
    else if (this.#unreliable.push(message) > maxQueued) this.#unreliable.shift();
  }

  /** Sends what is queued, or a step of the handshake or a keep-alive if one is due. */
  flush(now: number): void {
    const unreliable = this.#unreliable.splice(0), open = this.#open;
    if (!this.link.kind) return;
    if (this.#carriers !== this.link.opened) {
      this.#carriers = this.link.opened;
      this.#handshake.restart(); // the server ties a connect to the carrier that it came on
      open?.channel.outgoing.hurry();
    }
    for (const datagram of open ? open.channel.flush(now, unreliable, now - this.#lastSent >= keepAlive) : this.#handshake.poll(now)) {
      open?.reset.sent(datagram);
      this.#lastSent = now;
      this.traffic.sent(datagram.length);
      this.link.send(datagram, now);
    }
  }

  /** Sends what is queued once, says goodbye, and closes the carrier. */
  close(now: number): void {
    this.#isClosed = true;
    for (let copy = 0; this.#open && copy < goodbyeCopies; copy++) {
      this.flush(now);
      this.send(Engine.command, utf8("dropclient\n"), false);
      this.flush(now);
    }
    this.link.close();
  }

  /** Reports false for a datagram that is dropped. */
  #take(datagram: Uint8Array, at: number): boolean {
    const payload = connectionless(datagram), open = this.#open;
    if (!open) {
      const grant = payload && this.#handshake.receive(payload);
      if (grant) this.#establish(grant, at);
      return payload !== undefined;
    }
    if (payload) return open.reset.receive(payload, at);
    const delivery = open.channel.receive(datagram, at);
    if (!delivery) return false;
    if (!delivery.isLate) {
      this.#lastHeard = at;
      open.reset.serverHeard();
    }
    for (const messages of [...delivery.reliable, delivery.unreliable]) {
      for (const r = new Reader(messages); r.left > 0 && !this.#isClosed; ) this.#dispatch(readMessage(r), at);
    }
    return true;
  }

  #establish(grant: Grant, at: number): void {
    this.#open = { grant, channel: new Channel(grant.keys, grant.connectionId), reset: new ResetWatch(grant) };
    this.#lastHeard = at;
    this.#lastSent = -Infinity; // the server makes the session when the first packet comes
    this.link.patient = false;
    this.events.accepted(grant.welcome);
  }

  #dispatch(message: Message, at: number): void {
    if (message.opcode === Engine.disconnect) throw parseExplanation(textOf(message.data), false);
    if (message.opcode === Engine.path) this.send(Engine.path, message.data, false);
    else this.events.message(message, at);
  }
}
